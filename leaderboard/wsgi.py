"""The WSGI application, which gunicorn preloads."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from leaderboard.common.request_buffering import RequestBufferingMiddleware

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.settings")
application = RequestBufferingMiddleware(get_wsgi_application())

# Import every view now, so that the first request does not wait for that.
get_resolver().check()
# Otherwise each full collection would traverse every module again, in each forked worker.
gc.freeze()
