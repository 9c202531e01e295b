"""Django's settings. A site configures them by environment variables: see docs/deployment.md."""

import gc
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.utils.csp import CSP

from leaderboard.common import data_directory

# Lets Django's classes accept the type arguments that mypy requires.
django_stubs_ext.monkeypatch()
# Jobs that load many rows create many objects and few cycles, so collect garbage less often.
gc.set_threshold(10_000)
env = environ.Env()

_PACKAGE_DIRECTORY = Path(__file__).resolve().parent
_IS_CHECKOUT = (_PACKAGE_DIRECTORY.parent / "manage.py").exists()
# A wheel has the templates and static files inside the package.
_ASSET_DIRECTORY = _PACKAGE_DIRECTORY.parent if _IS_CHECKOUT else _PACKAGE_DIRECTORY

DATA_DIRECTORY = data_directory.prepare_directory(
    Path(env.str("NERBOARD_DATA", str(data_directory.DEFAULT_PATH)))
)

DEBUG = env.bool("NERBOARD_DEBUG", False)
SECRET_KEY = env.str("NERBOARD_SECRET_KEY", "") or data_directory.get_or_create_secret_key(
    DATA_DIRECTORY
)

PUBLIC_URL = env.str("NERBOARD_URL", "").rstrip("/")
# The base URL of links in mail. It never comes from a request, whose Host header can be forged.
# `nerboard serve` sets NERBOARD_ADDRESS to its listening address.
SITE_ADDRESS = PUBLIC_URL or env.str("NERBOARD_ADDRESS", "http://127.0.0.1:8000")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("NERBOARD_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
_USES_HTTPS = PUBLIC_URL.startswith("https:")
# The number of reverse proxies. The site does not terminate TLS, so HTTPS implies at least one.
PROXIES = int(env.str("NERBOARD_PROXIES", "") or _USES_HTTPS)
if _USES_HTTPS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    # Less than the year that HSTS preload lists require, since a course's host name is reused.
    SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
CSRF_FAILURE_VIEW = "leaderboard.common.views.csrf_failure"
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

INSTALLED_APPS = [
    "whitenoise.runserver_nostatic",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "leaderboard.accounts",
    "leaderboard.jobs",
    "leaderboard.mail",
    "leaderboard.assignments",
    "leaderboard.datasets",
    "leaderboard.tagger",
    "leaderboard.submissions",
    "leaderboard.standings",
    "leaderboard.marking",
    "leaderboard.staff",
    "leaderboard.operations",
    "leaderboard.demo",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "leaderboard.common.middleware.ScriptedUploadMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "leaderboard.common.middleware.RequestSizeMiddleware",
    # Before the CSRF check, which reads the body, and whose cookie may be gone with the session's.
    "leaderboard.accounts.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "leaderboard.common.middleware.InputErrorMiddleware",
]
ROOT_URLCONF = "leaderboard.urls"
WSGI_APPLICATION = "leaderboard.wsgi.application"

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "leaderboard.common.databases.sqlite",
        "NAME": DATA_DIRECTORY / data_directory.DATABASE_NAME,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL",
            # A deferred transaction would fail, not wait, when it upgraded to a write lock.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
if _database_url := env.str("DATABASE_URL", ""):
    _postgresql = env.db_url_config(_database_url, engine="leaderboard.common.databases.postgresql")
    DATABASES["default"] = _postgresql | {
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        # Such a cursor outlives its transaction, after which PgBouncer may change the connection.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": {
            "connect_timeout": 5,
            # Detect within a minute a server that died without closing the connection.
            "keepalives_idle": 30,
            "keepalives_interval": 10,
            "tcp_user_timeout": 45_000,
            **_postgresql.get("OPTIONS", {}),
        },
    }
# allauth's remaining rate limits use the cache, so all processes must share it.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
REDIS_URL = env.str("REDIS_URL", "")
BROKER_FILE = DATA_DIRECTORY / "broker.sqlite3"
LEASE_SECONDS = env.float("NERBOARD_LEASE_SECONDS", 30)
STALL_SECONDS = env.float("NERBOARD_STALL_SECONDS", 300)
TRAINING_MEMORY_MB = env.int("NERBOARD_TRAINING_MEMORY_MB", 2048)

MEDIA_ROOT = DATA_DIRECTORY / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSET_DIRECTORY / "static"]
# `nerboard serve` collects the files under hashed names; `manage.py runserver` finds them as is.
STATIC_ROOT = env.str("NERBOARD_STATIC_ROOT", None)
WHITENOISE_USE_FINDERS = WHITENOISE_AUTOREFRESH = STATIC_ROOT is None
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "leaderboard.common.storage.DurableStorage"},
    "staticfiles": {
        "BACKEND": "leaderboard.server.static_storage.HashedStorage"
        if STATIC_ROOT
        else "django.contrib.staticfiles.storage.StaticFilesStorage"
    },
}
S3_URL = env.str("NERBOARD_S3", "")
if S3_URL:
    from botocore.config import Config

    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {
            "bucket_name": urlsplit(S3_URL).netloc,
            "location": urlsplit(S3_URL).path.strip("/"),
            "client_config": Config(
                connect_timeout=3,
                read_timeout=20,
                retries={"max_attempts": 2},
                # Many servers other than Amazon's reject the newer checksums.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        },
    }

SENDS_MAIL = bool(env.str("EMAIL_URL", ""))
_smtp = env.email_url_config(env.str("EMAIL_URL", "") or "smtp://localhost")
MAILERS: dict[str, dict[str, Any]] = {
    "default": {
        "OPTIONS": {
            "host": _smtp["EMAIL_HOST"],
            "port": _smtp["EMAIL_PORT"],
            "username": _smtp["EMAIL_HOST_USER"],
            "password": _smtp["EMAIL_HOST_PASSWORD"],
            "use_tls": _smtp.get("EMAIL_USE_TLS"),
            "use_ssl": _smtp.get("EMAIL_USE_SSL"),
            "timeout": 10,
        }
    }
}
DEFAULT_FROM_EMAIL = (
    env.str("NERBOARD_MAIL_FROM", "") or f"nerboard <nerboard@{urlsplit(SITE_ADDRESS).hostname}>"
)

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
PASSWORD_RESET_TIMEOUT = 14 * 24 * 60 * 60
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "leaderboard.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {"login": "leaderboard.accounts.forms.LoginForm"}
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
# allauth's limits would lock out a class behind one IP address, so accounts has its own.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": None}
ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(SITE_ADDRESS).scheme

OIDC_URL = env.str("NERBOARD_OIDC_URL", "").rstrip("/")
OIDC_NAME = env.str("NERBOARD_OIDC_NAME", "") or "your university account"
OIDC_CLAIM = env.str("NERBOARD_OIDC_CLAIM", "") or "email"
OIDC_DOMAINS = env.str("NERBOARD_OIDC_DOMAINS", "").lower().replace(",", " ").split()
SOCIALACCOUNT_ADAPTER = "leaderboard.accounts.views.single_sign_on.RosterOnlyAdapter"
# Use a link, since the CSP's form-action forbids a form that redirects to another site.
SOCIALACCOUNT_LOGIN_ON_GET = True
SOCIALACCOUNT_PROVIDERS = {}
if OIDC_URL:
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APP": {
            "provider_id": "sso",
            "client_id": env.str("NERBOARD_OIDC_CLIENT_ID"),
            "secret": env.str("NERBOARD_OIDC_SECRET"),
            "settings": {"server_url": OIDC_URL, "oauth_pkce_enabled": True},
        }
    }

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSET_DIRECTORY / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "leaderboard.common.templatetags",
                "leaderboard.assignments.templatetags",
                "django.contrib.humanize.templatetags.humanize",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "leaderboard.common.middleware.FormRenderer"
USE_I18N = False
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "leaderboard.common.logging.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s[%(process)d]: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "leaderboard": {"level": (env.str("NERBOARD_LOG_LEVEL", "") or "warning").upper()},
        "django": {"handlers": []},
        "django.request": {"level": "ERROR"},
        # Every scanner on the internet causes this error, and the 400 page explains it.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
