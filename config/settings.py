"""Every setting comes from the environment; docs/reference/configuration.md describes each one."""

from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path

from django.utils.functional import SimpleLazyObject

from config import sign_in
from config.embedded.home import Home
from config.environment import Environment, usual_file

env = Environment()
HOME = Home.from_environment()

DEBUG = False
SECRET_KEY = env.str("KEEPWELL_SECRET_KEY", default="") or SimpleLazyObject(HOME.secret_key)
ALLOWED_HOSTS = env.list("KEEPWELL_ALLOWED_HOSTS", default=["*"])
ROOT_URLCONF = "config.urls"
APPEND_SLASH = False
USE_TZ = True
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "config",
    "governance",
    "integrations",
    "memory",
    "operations",
    "axes",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "governance.metrics.requests.middleware",
    "django.middleware.security.SecurityMiddleware",
    "governance.api.shortcut.middleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "governance.pages.middleware.PagesMiddleware",
    "governance.recovery.connections.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

# Behind a proxy

TLS_PROXY = env.choice("KEEPWELL_TLS_PROXY", "false", "true") == "true"
PUBLIC_URL = env.public_url(https=TLS_PROXY)
if TLS_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    # These are asked of each host, and not through the proxy.
    SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = env.int("KEEPWELL_HSTS_SECONDS", default=365 * 24 * 3600)

# Pages

PORT = env.str("KEEPWELL_PORT", default="") or "8000"
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
SESSION_COOKIE_NAME = "keepwell_staff"
SESSION_COOKIE_PATH = "/console/"
SESSION_COOKIE_AGE = 12 * 3600
CSRF_COOKIE_NAME = "keepwell_csrf"
CSRF_COOKIE_HTTPONLY = True
CSRF_FAILURE_VIEW = "governance.pages.middleware.csrf_failure"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries them inside `config`, where APP_DIRS finds them.
        "DIRS": [Path(__file__).parent.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["governance.templatetags.pages", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
# No form takes a file, and Django would spool one to disk.
FILE_UPLOAD_HANDLERS: list[str] = []
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ar", "Arabic")]
LOCALE_PATHS = [Path(__file__).parent / "locale"]

LOGIN_URL = LOGOUT_REDIRECT_URL = "console:sign-in"
LOGIN_REDIRECT_URL = "console:home"
OIDC = sign_in.staff_provider(env, PUBLIC_URL)
PASSWORDS = sign_in.passwords(env, OIDC)
MCP_OAUTH = sign_in.protected_resources(PUBLIC_URL)
# Django ends a session whose backend is no longer listed.
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    *(["django.contrib.auth.backends.ModelBackend"] if PASSWORDS else []),
    *(["governance.access.identities.ProviderBackend"] if OIDC else []),
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
# By name alone: behind a proxy every attempt comes from one address.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
# Whether browsers preload HSTS is for the owner of the whole domain to decide.
SILENCED_SYSTEM_CHECKS += ["security.W021"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = AXES_ENABLE_ADMIN = False
AXES_LOCKOUT_TEMPLATE = "console/locked.html"
AXES_USERNAME_CALLABLE = "governance.access.throttle.name_of"
# It stores the fields of a failed form: the erasure's hold an account's name, and `next` may be a one-use link.
AXES_SENSITIVE_PARAMETERS = ["account", "reference", "username", "ip_address", "next", "csrfmiddlewaretoken"]
AXES_SENSITIVE_PARAMETERS += ["old_password", "new_password1", "new_password2"]

# Database

WEB_PROCESSES = env.count("KEEPWELL_WEB_PROCESSES", default=1)
WEB_THREADS = env.count("KEEPWELL_WEB_THREADS", default=8)
WORKER_THREADS = env.count("KEEPWELL_WORKER_THREADS", default=4)
DATABASE_POOLER = env.choice("KEEPWELL_DATABASE_POOLER", "none", "session", "transaction")
DATABASES = {"default": env.database(default=HOME.database_url)}
DATABASES["default"]["ENGINE"] = "config.backend"
# A server that vanishes without a word is given up after 20 seconds, unless DATABASE_URL says otherwise.
KEEPALIVES = {"keepalives_idle": 5, "keepalives_interval": 5, "keepalives_count": 3, "tcp_user_timeout": 20_000}
DATABASES["default"]["OPTIONS"] = KEEPALIVES | DATABASES["default"].get("OPTIONS", {})
DATABASES["default"]["OPTIONS"].update(
    connect_timeout=5,
    server_side_binding=True,
    prepare_threshold=None if DATABASE_POOLER == "transaction" else 2,
    pool={
        "min_size": 1,
        # A worker's every job has a heartbeat beside it.
        "max_size": max(WEB_THREADS, 2 * (WORKER_THREADS + 4)) + 2,
        "timeout": env.float("KEEPWELL_DATABASE_WAIT_SECONDS", default=3),
        "reconnect_timeout": 2,
    },
)
IDLE_TRANSACTION_SECONDS = env.seconds("KEEPWELL_IDLE_TRANSACTION_SECONDS", default=30)
LOCK_WAIT_SECONDS = env.float("KEEPWELL_LOCK_WAIT_SECONDS", default=10)

# Overload

WEB_CONNECTIONS = env.count("KEEPWELL_WEB_CONNECTIONS", default=4096)
WEB_WAITING = env.count("KEEPWELL_WEB_WAITING", default=256)
WEB_WAIT_SECONDS = env.seconds("KEEPWELL_WEB_WAIT_SECONDS", default=10)
BODY_SECONDS = env.seconds("KEEPWELL_BODY_SECONDS", default=30)
ACCOUNT_THREADS = max(WEB_THREADS // 4, 1)
ACCOUNT_WAITING = max(WEB_WAITING // 4, 1)
ACCOUNT_LARGE_BODIES = WEB_THREADS
# More than both queues of one account can hold.
LARGE_BODIES = 3 * ACCOUNT_LARGE_BODIES
BULK_EMBEDDING_ACCOUNTS = max(WEB_THREADS // 4, 2)

# Vault

VAULT_URL = env.str("KEEPWELL_VAULT_URL", default=str(HOME.vault))
VAULT_ENDPOINT = env.str("KEEPWELL_VAULT_ENDPOINT", default="")
VAULT_TIMEOUT_SECONDS = env.float("KEEPWELL_VAULT_TIMEOUT_SECONDS", default=3)
MASTER_KEY = env.str("KEEPWELL_MASTER_KEY", default="")
MASTER_KEY_FILE = HOME.master_key

# Recall

EMBEDDING_MODEL = env.str("KEEPWELL_EMBEDDING_MODEL", default="Xenova/all-MiniLM-L6-v2")
EMBEDDING_FILE = env.str("KEEPWELL_EMBEDDING_FILE", default="") or usual_file(EMBEDDING_MODEL)
EMBEDDING_POOLING = env.choice("KEEPWELL_EMBEDDING_POOLING", "stated", "cls", "mean", "max", "lasttoken")
EMBEDDING_BATCH = env.count("KEEPWELL_EMBEDDING_BATCH", default=32)
EMBEDDING_THREADS = env.int("KEEPWELL_EMBEDDING_THREADS", default=1)
EMBEDDING_URL = env.str("KEEPWELL_EMBEDDING_URL", default="")
EMBEDDING_KEY = env.str("KEEPWELL_EMBEDDING_KEY", default="")
EMBEDDING_TIMEOUT_SECONDS = env.float("KEEPWELL_EMBEDDING_TIMEOUT_SECONDS", default=10)
EMBEDDING_PAUSE_SECONDS = env.float("KEEPWELL_EMBEDDING_PAUSE_SECONDS", default=2)
EMBEDDING_QUERY_PREFIX = env.str("KEEPWELL_EMBEDDING_QUERY_PREFIX", default="")
EMBEDDING_PASSAGE_PREFIX = env.str("KEEPWELL_EMBEDDING_PASSAGE_PREFIX", default="")
EMBEDDING_FLOOR = min(env.float("KEEPWELL_EMBEDDING_FLOOR", default=0), 0.99)
LANGUAGE = env.str("KEEPWELL_LANGUAGE", default="english")
INDEX_MEGABYTES = env.int("KEEPWELL_INDEX_MEGABYTES", default=512)
APPROXIMATE_FROM = env.count("KEEPWELL_APPROXIMATE_FROM", default=5000)
IDLE_SECONDS = env.float("KEEPWELL_IDLE_SECONDS", default=120)

# Learning

LLM_URL, LLM_MODEL = env.language_model()
LLM_KEY = env.str("KEEPWELL_LLM_KEY", default="").strip()
LLM_TIMEOUT_SECONDS = env.seconds("KEEPWELL_LLM_TIMEOUT_SECONDS", default=120)

# Jobs

BROKER_URL = env.broker(default=HOME.broker_url)
BROKER_CA_FILE = env.str("KEEPWELL_BROKER_CA_FILE", default="").strip()
QUEUE_REDELIVERY_SECONDS = env.seconds("KEEPWELL_QUEUE_REDELIVERY_SECONDS", default=60)
QUEUE_REPLY_SECONDS = env.seconds("KEEPWELL_QUEUE_REPLY_SECONDS", default=3600)
CELERY_APP = "config.celery.app"
JOB_LEASE_SECONDS = env.seconds("KEEPWELL_JOB_LEASE_SECONDS", default=20)
JOB_ATTEMPTS = env.count("KEEPWELL_JOB_ATTEMPTS", default=8)
JOB_BACKOFF_SECONDS = env.seconds("KEEPWELL_JOB_BACKOFF_SECONDS", default=5)
JOB_PAUSE_SECONDS = env.seconds("KEEPWELL_JOB_PAUSE_SECONDS", default=15)
JOB_BUDGET_SECONDS = env.seconds("KEEPWELL_JOB_BUDGET_SECONDS", default=30)
JOB_PATIENCE_SECONDS = env.seconds("KEEPWELL_JOB_PATIENCE_SECONDS", default=900)
MAINTENANCE_REST = env.float("KEEPWELL_MAINTENANCE_REST", default=1)
SWEEP_SECONDS = env.seconds("KEEPWELL_SWEEP_SECONDS", default=3)
CATCH_UP_SECONDS = env.seconds("KEEPWELL_CATCH_UP_SECONDS", default=30)
UPKEEP_SECONDS = env.seconds("KEEPWELL_UPKEEP_SECONDS", default=3600)
AUDIT_SECONDS = env.seconds("KEEPWELL_AUDIT_SECONDS", default=24 * 3600)

# Webhooks

WEBHOOK_SECONDS = env.seconds("KEEPWELL_WEBHOOK_SECONDS", default=10)
WEBHOOK_TIMEOUT_SECONDS = env.seconds("KEEPWELL_WEBHOOK_TIMEOUT_SECONDS", default=10)
WEBHOOK_PRIVATE_NETWORKS = env.get_value(
    "KEEPWELL_WEBHOOK_PRIVATE_NETWORKS",
    cast=lambda listed: [ip_network(each.strip()) for each in listed.split(",") if each.strip()],
    default=(),
)

# API

RUN_DAYS = env.float("KEEPWELL_RUN_DAYS", default=7)
RATE_LIMIT = env.int("KEEPWELL_RATE_LIMIT", default=1000)
DATA_UPLOAD_MAX_MEMORY_SIZE = 5 * 1024 * 1024
REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "EXCEPTION_HANDLER": "memory.api.problems.handle",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Keepwell",
    "VERSION": "1",
    "DESCRIPTION": (
        "Long-term memory for AI agents: durable commits, hybrid recall, and forgetting that holds.\n\n"
        "Make a key with `keepwell key create --namespace NAME`, and paste it under Authorize."
    ),
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "defaultModelsExpandDepth": 0},
    "POSTPROCESSING_HOOKS": [],
}

# Operations

METRICS_KEY = env.str("KEEPWELL_METRICS_KEY", default="").strip()
METRICS_SECONDS = env.seconds("KEEPWELL_METRICS_SECONDS", default=5)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"content_free": {"()": "memory.base.logs.ContentFreeFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "content_free"}},
    "root": {"handlers": ["stderr"], "level": env.str("KEEPWELL_LOG_LEVEL", default="WARNING")},
    # Django's request log and the MCP SDK's repeat what the caller sent, which may hold anything.
    # The CSRF log names the path, which may be a one-use link.
    "loggers": {name: {"level": "CRITICAL"} for name in ("django.request", "django.security.csrf", "mcp")},
}
