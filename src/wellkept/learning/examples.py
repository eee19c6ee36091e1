"""Model-written sentences that teach the encoder to tell lasting statements from passing remarks."""

LASTING = """\
I like short answers with the conclusion first.
I love hiking and go most weekends.
I hate being copied on long email threads.
I don't eat pork.
I don't drink alcohol.
I usually start work at seven.
I never take meetings before ten.
I always book an aisle seat.
I use Neovim and a split keyboard.
I write most of my code in Go.
I'd rather get a text than a phone call.
I'm a nurse on a cardiac ward.
I'm the head of purchasing.
I am a freelance translator.
I have two children, aged four and nine.
I have a peanut allergy.
I own a 2019 Subaru Outback.
I've been playing the cello for twelve years.
I graduated in chemistry from Leeds.
I manage a team of six engineers.
I run a small bakery in Ghent.
I don't work on Wednesdays.
My sister Noor lives in Lisbon.
My dog is a beagle called Pip.
My laptop runs Fedora.
My daughter goes to a Montessori school.
Send my reports as spreadsheets, not slides.
Use metric units in everything you write for me.
Address me by my first name.
We use Postgres for all new services.
We bill customers in euros.
We ship to Canada and Mexico only.
We decided to drop support for the old API.
We signed a three-year lease on the Harbour Road site.
We don't offer refunds after thirty days.
We deploy on Tuesdays and Thursdays.
Our fiscal year starts in April.
Our main supplier of steel is Halden Metals.
Our brand colours are navy and white.
Our support hours are nine to five on weekdays.
The company has offices in Oslo and Porto.
Tessaly is our largest customer.
Marwick pays within sixty days.
Dana owns the billing service.
Rui is the contact for customs paperwork.
Keiko took over the northern accounts from Sam.
The Falcon project launches in September.
The budget for the redesign is 80,000 dollars.
The contract with Veldt renews every January.
The warehouse closes at four on Fridays.
Gate 2 is for refrigerated deliveries.
The staging database is hosted in Frankfurt.
The mobile app is written in Kotlin.
Purchases above 2,000 need the director's approval.
Expense claims are due by the fifth of each month.
Pull requests require two reviews.
New hires get a laptop and a mentor in their first week.
Damaged goods go to the returns cage with a photo.
Start the monthly review with cash flow.
Every quarter we audit the access lists.
SLA means the four-hour response promise in our contracts.
The outage was caused by an expired certificate.
It turned out that the printer jams on recycled paper.
Big migrations fail unless they run in small batches.
Customers respond better to plain-text reminders.
The carrier rejects labels without a phone number.
""".splitlines()

PASSING = """\
Thanks, I really appreciate the help.
I like where we are heading with the draft.
I love the energy, keep going.
I hate to ask again.
I always forget how to spell necessary.
I never thought about it in such a way.
I don't like the wording of the second paragraph.
I don't understand the last step.
I think I'll try the first recipe.
I'll check out the links and get back to you.
I'm looking for some ideas for dinner.
I'm thinking of buying a new camera.
I'm planning a trip and need some tips.
I'm trying to find a good book to read.
I've been wondering about the history of jazz.
I'm curious about how black holes form.
I'm excited to get started.
I'm a bit tired and hungry.
I'm running ten minutes late.
I'm stuck in traffic.
I have a quick question.
I have a headache.
I have a call in five minutes.
I need help with a cover letter.
I want to know more about the pricing.
I'd like a list of ten names.
I just got back from lunch.
I attached the spreadsheet.
I'm getting an error when I run the script.
I tried again and the test still fails.
I'll definitely keep your advice in mind.
I see what you mean.
My bad, wrong file.
My screen just froze.
My train is delayed again.
My question is about the second chart.
Write an email to Dana about the invoice.
Please summarize the attached report.
Make the tone more friendly.
Send the quote to Marwick.
Give me five examples.
Explain the difference between TCP and UDP.
Book a table for two at eight.
Fix the typo in the heading.
Continue from where you stopped.
Let's move on to the next item.
Let me know when the export is ready.
We are almost done with the slides.
We need to hurry up.
We should talk about pricing at some point.
We had a nice lunch with the team.
We sold 40 units this week.
Our meeting is starting.
Our wifi is slow again.
The build is failing.
The server is down.
The truck has just arrived at gate 2.
The customer is waiting on the line.
The weather is lovely here.
The numbers look fine to me.
The second table has a mistake.
Order 5521 was shipped an hour ago.
Dana is out sick.
Rui just walked in.
Paris is the capital of France.
Water boils at 100 degrees.
The function returns a list of strings.
The story is about a dragon who lives in a cave.
Sounds good, go ahead.
Good morning, hope all is well.
Here is the log from the last run.
Turns out I was looking at the wrong tab.
""".splitlines()

PLACES = "Lyon Osaka Denver Leeds Nairobi Portugal Canada Krakow Brooklyn Melbourne Bergen Pune Utrecht Lima"
NO_PLACES = (
    "Linux Python Notion Gmail Android Kubernetes Marketing Excel React Vodafone MySQL Engineering Figma Jira Go"
)
