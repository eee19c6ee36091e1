"""Secrets as people paste them, and text that only looks like them. Every key is made up when this is imported."""

import base64
import random
import string

_chance = random.Random(1)


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_chance.choices(alphabet, k=length))


def hexadecimal(length):
    return made_up(length, "0123456789abcdef")


def encoded(size):
    return base64.b64encode(_chance.randbytes(size)).decode()


def uuid():
    return "-".join(map(hexadecimal, (8, 4, 4, 4, 12)))


def password():
    return "Marlin" + made_up(2, "23456789") + "!quay"


# The text around a secret, and the secret.
PASTED = [
    ("aws_secret_access_key = {}", encoded(30)),
    ("DefaultEndpointsProtocol=https;AccountName=orvane;AccountKey={};EndpointSuffix=core.example", encoded(64)),
    ("https://files.example/a.pdf?sv=2024-11-04&sp=r&sig={}", made_up(43) + "%3D"),
    ("Server=db;Database=shop;User Id=sa;Password={};", password()),
    ("mongodb+srv://app:{}@cluster0.example/shop", made_up(16)),
    ("mysql -h db -u root -p{} shop", password()),
    ("sshpass -p '{}' ssh deploy@web1", password()),
    ("docker login -u ci --password {} registry.example", password()),
    ("redis-cli -h cache -a {} ping", made_up(24)),
    ("CREATE USER app IDENTIFIED BY '{}';", password()),
    ("ALTER ROLE app WITH PASSWORD '{}';", password()),
    ("machine api.example login ana password {}", made_up(20)),
    ('{{"auths": {{"registry.example": {{"auth": "{}"}}}}}}', encoded(27)),
    ("//registry.example/:_authToken={}", uuid()),
    ("    client-key-data: {}", encoded(120)),
    ('"client_secret": "{}"', made_up(3) + "8Q~" + made_up(34)),
    ("X-Api-Key: {}", hexadecimal(32)),
    ("Cookie: sessionid={}; theme=dark", made_up(32)),
    ("deploy --token {} --prod", made_up(24)),
    ("The droplets are managed with {}", "dop" + "_v1_" + hexadecimal(64)),
    ("The shop's admin API takes {}", "shp" + "at_" + hexadecimal(32)),
    ("Use {} for the notebooks", "da" + "pi" + hexadecimal(32)),
    ("vault login {}", "hv" + "s." + made_up(90)),
    ("For Groq, use {}", "gs" + "k_" + made_up(52)),
    ("Linear: {}", "lin" + "_api_" + made_up(40)),
    ("The Notion integration is {}", "nt" + "n_" + made_up(46)),
    ("Jira takes ana@orvane.example and {}", "ATA" + "TT3xFfGF0" + made_up(170) + "=" + hexadecimal(8)),
    ("tailscale up with {}", "ts" + "key-auth-" + made_up(12) + "-" + made_up(32)),
    ("The backups open with {}", "AGE-SECRET" + "-KEY-1" + made_up(58, "ACDEFGHJKLMNPQRSTUVWXYZ023456789")),
    ("Alerts go to https://discord.com/api/webhooks/112233445566778899/{}", made_up(68)),
    ("Mailchimp: {}", hexadecimal(32) + "-us14"),
    ("Claude runs on {}", "sk-" + "ant-api03-" + made_up(93) + "AA"),
    ("TWILIO_AUTH_TOKEN: {}", hexadecimal(32)),
    ("SECRET_KEY = '{}'", "django-insecure-" + made_up(20) + "(#^" + made_up(20)),
    ("otpauth://totp/Orvane:ana?secret={}&issuer=Orvane", made_up(32, string.ascii_uppercase + "234567")),
    ("The staging login is admin / {}", password()),
    ("The PIN for the company card is {}", made_up(4, "123456789")),
    ("Her OpenWeather key is {}", hexadecimal(32)),
    ("wpa_passphrase={}", "lantern-otter-" + made_up(4, string.digits)),
    ("Das Passwort für den Server lautet {}", password()),
]
LOOK_ALIKES = [
    f"The image is pinned at sha256:{hexadecimal(64)}",
    f'"integrity": "sha512-{encoded(64)}"',
    f"ssh-ed25519 {encoded(51)} ana@laptop",
    f"The host key is SHA256:{made_up(43)}",
    f"The public key is {encoded(32)}",
    f"The cache key is {hexadecimal(32)}",
    f"Idempotency-Key: {uuid()}",
    f"The primary key is {uuid()}",
    f"Her GPG key is {hexadecimal(40).upper()}",
    f"The Stripe customer is cus_{made_up(14)}",
    f"The publishable one is pk_live_{made_up(24)}",
    f"The account SID is AC{hexadecimal(32)}",
    f"https://docs.example/document/d/{made_up(44)}/edit",
    f"The bucket is {hexadecimal(12)}-us1",
    f"ETag: {hexadecimal(32)}-14",
    f"The session id is {uuid()}",
    f"client_id: {uuid()}",
    "mysql -h db -u root -p shop",
    "mysql -u root -P3306 --protocol=tcp",
    'sshpass -p "$DEPLOY_PASSWORD" ssh deploy@web1',
    "docker login -u ci --password-stdin registry.example",
    "redis-cli -h cache -a $REDIS_PASSWORD ping",
    "CREATE USER app IDENTIFIED BY '<password>';",
    "Customers are identified by 'account number'",
    "deploy --token $DEPLOY_TOKEN --prod",
    '{"auth": "oauth2-client-credentials"}',
    "Cookie: theme=dark; lang=en-GB",
    "The staging login is SSO / Okta2FA",
    "The login is at portal.example/sso2",
    "Pin the version to 2024",
    "The pin for the relay is 13",
    "The PIN is 6 digits long",
    "Our Bengaluru office's PIN code is 560001",
    "Vault tokens start with hvs. and Groq's with gsk_",
    "The function is lin_api_client_for_workspace_and_team_with_retries",
    "Alerts go to https://discord.com/api/webhooks/ID/TOKEN",
    "https://files.example/a.pdf?sig=REDACTED",
    "secretName: orvane-tls-2026-production",
    "The Jira key is ORVANE-20481",
    "Das Passwort für den Server lautet anders als früher",
]
