"""What a person does on the page, by the words that they see."""

from playwright.sync_api import expect

# Other tests share the machine.
expect.set_options(timeout=30_000)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def row(page, text):
    return page.get_by_role("listitem").filter(has_text=text)


def fill(scope, values):
    """By the start of each field's label."""
    for label, value in values.items():
        field = scope.get_by_label(label).locator("visible=true").first
        if value is True or value is False:
            field.set_checked(value)
        elif field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(value)


def answer(page, values, button):
    """Fill the open dialog in, and send it."""
    dialog = page.get_by_role("dialog")
    fill(dialog, values)
    press(dialog, button)


def from_menu(scope, name):
    scope.locator("details.menu > summary").first.click()
    scope.locator("details.menu[open]").get_by_text(name, exact=True).click()


def told(page, text):
    """Waits for a new toast. The last one stays until its page is replaced, and may have the same words."""
    toast = page.locator(".toast:not([data-told])")
    expect(toast).to_contain_text(text)
    page.wait_for_load_state()
    toast.evaluate("toast => (toast.dataset.told = '')")


def shows(page, text):
    expect(page.locator("main").get_by_text(text).locator("visible=true").first).to_be_visible()


def texts(memory, **filters):
    return [entry.text for entry in memory.list(**filters)]
