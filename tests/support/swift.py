"""OpenStack Swift's S3 service alone: `python3 swift.py PORT KEY`, in an empty directory.

It is the S3 server that Debian and Ubuntu package, so this runs on the system's Python.
"""

import sys
from array import array
from pathlib import Path

import eventlet
from eventlet import wsgi
from swift.account import server as account
from swift.common import utils
from swift.common.middleware import catch_errors, gatekeeper, listing_formats, slo, tempauth
from swift.common.middleware.s3api import s3api
from swift.common.ring import RingData
from swift.container import server as container
from swift.obj import mem_server
from swift.proxy import server as proxy


class NoCache:
    """A stub for memcached, which tempauth requires but a signed request never uses."""

    def get(self, *_, **__):
        return None

    set = delete = incr = get


port, key = int(sys.argv[1]), sys.argv[2]
eventlet.monkey_patch()
utils.HASH_PATH_SUFFIX = b"tests"
Path("disk").mkdir(exist_ok=True)
settings = {
    "swift_dir": ".",
    "devices": ".",
    "log_address": "no-syslog",
    "mount_check": "false",
    "account_autocreate": "true",
    "user_tests_site": f"{key} .admin",
}
for name, server in {"account": account, "container": container, "object": mem_server}.items():
    listener = eventlet.listen(("127.0.0.1", 0))
    address = {"ip": "127.0.0.1", "port": listener.getsockname()[1], "device": "disk"}
    RingData([array("H", [0, 0])], [{"id": 0, "zone": 0, "weight": 1, **address}], 31).save(
        f"{name}.ring.gz"
    )
    eventlet.spawn(wsgi.server, listener, server.app_factory(settings), log_output=False)

filters = (slo, tempauth, s3api, listing_formats, gatekeeper, catch_errors)
service = proxy.Application(settings)
for middleware in filters:
    service = middleware.filter_factory(settings)(service)
wsgi.server(
    eventlet.listen(("127.0.0.1", port)),
    service,
    environ={"swift.cache": NoCache()},
    capitalize_response_headers=False,
)
