import pytest

import wellkept
from tests.core.secret_samples import LOOK_ALIKES, PASTED

# Put together here, so that no scanner mistakes this file for a leak.
SECRETS = [
    "DB_PASSWORD=tulip-harbor-91",
    "My password is sunflower. Keep it safe",
    "The wifi password is Sunflower42!",
    "my password for the portal is hunter2hunter2",
    'password: "correct horse battery"',
    "AKIA" + "Q7RZ4M2KXW9TB3LD",
    "ghp_" + "a1B2c3D4" * 5,
    "sk-" + "proj-" + "Zk3Lm9Qw" * 4,
    "xoxb-" + "1234567890-abcDEF123456",
    "postgres://app:" + "s3cr3tpw@db.internal/app",
    "-----BEGIN " + "RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----",
    "Authorization: Bearer " + "9f8Kq2Lm7Xc4Vb1Nz6Tr5Yw",
    "api_key = " + "4f9a1c77be02d35e8a6b",
    "password: tulip-harbor",
    "PASSWORD: correcthorsebattery",
    "The password is **tulip-harbor-91**",
    "<password>tulip-harbor-91</password>",
    "| password | tulip-harbor-91 |",
    "Use tulip-harbor-91 as the password for staging",
    "DB_PASSWORD=$unflower91",
    "pw: Tulip#Harbor91",
    "пароль: Tulip91x",
    "curl -u admin:" + "Tulip91x localhost",
    "STRIPE_KEY=" + "abcd1234efgh5678ijkl",
    "Authorization: Token " + "9f8e7d6c5b4a392817069f8e",
]
HARMLESS = [
    "We rotate passwords monthly",
    "The password is stored in the vault",
    "Password reset takes 24 hours",
    "Passwords must have 12 characters",
    "Fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b",
    "The order id is 123e4567-e89b-12d3-a456-426614174000",
    "Set OPENAI_API_KEY=<your key> in the environment",
    "password = os.environ['DB_PASSWORD']",
    "The token limit is 4096 tokens",
    "The secret is patience",
    *(
        f"The password is {word}."
        for word in ("incorrect", "temporary", "mandatory", "unknown", "forgotten", "expired")
    ),
    "He gave the password to everyone.",
    "Send the password to accounts.",
    "We use risk-based-authentication-for-everyone",
    "The password is case-sensitive",
    "Password: Bitwarden",
    "password: SecretStr",
    "| Password | Required |",
    "DB_PASSWORD=$DB_PASSWORD",
    "Change password 03/2025",
    "max_token=40960000",
    "docker run mysql -p3306:3306",
    "Le mot de passe de Pierre est obligatoire.",
    "See sk-learn-pipeline-documentation-2024-edition",
]


@pytest.fixture
def me(keyword_store):
    return keyword_store.owner()


def test_a_secret_blocks_a_save_and_is_never_echoed(me):
    for secret in SECRETS:
        with pytest.raises(wellkept.SecretFound) as refusal:
            me.save(f"Remember this. {secret}")
        assert secret[-8:] not in str(refusal.value)
    assert me.list() == []


def test_pasted_secrets_are_masked_whole(me):
    said = [{"role": "user", "content": around.format(secret)} for around, secret in PASTED]
    kept = [me.get(receipt.id).text for receipt in me.conversations.add("chat", said)]
    assert [text for text, (_, secret) in zip(kept, PASTED, strict=True) if secret[-4:] in text] == []


def test_prose_hashes_and_ids_pass(me):
    assert [receipt.statement for receipt in me.save_many(HARMLESS + LOOK_ALIKES)] == HARMLESS + LOOK_ALIKES


def test_secrets_are_refused_wherever_they_are_put(me):
    token, fact = SECRETS[5], me.save("Harmless")
    me.notes.write("a.md", "DB_PASSWORD=<ask>")
    attempts = [
        lambda: me.save("x", key=token),
        lambda: me.save("x", tags=[token]),
        lambda: me.save("x", metadata={"db": {"password": "tulip-harbor-91"}}),
        lambda: me.save("x", metadata={"password": 48291305}),
        lambda: me.save("tulip-harbor-91", key="db_password"),
        lambda: me.correct(fact.id, token),
        lambda: me.notes.write(f"{token}.md", "x"),
        lambda: me.notes.edit("a.md", "<ask>", "tulip-harbor-91"),
        lambda: me.notes.move("a.md", f"{token}.md"),
    ]
    for attempt in attempts:
        with pytest.raises(wellkept.SecretFound):
            attempt()


def test_a_secret_in_a_message_is_masked_and_the_receipt_says_so(me):
    (receipt,) = me.conversations.add("chat", [{"role": "user", "content": f"Use {SECRETS[0]} for staging"}])
    assert me.get(receipt.id).text == "Use DB_PASSWORD=*************** for staging"
    assert "password" in receipt.notices[0]
