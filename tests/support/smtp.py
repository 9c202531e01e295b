"""A real SMTP server on loopback, which records the messages that it receives."""

import email
import email.policy
import re
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller

from benchmarks.services import find_free_port
from tests.support.waiting import wait_until


class MailServer:
    def __init__(self, port):
        self.port = port
        self.url = f"smtp://127.0.0.1:{port}"
        self.messages = []
        self.recipient_errors = {}
        """The SMTP reply, such as "550 No such user", for each address to reject."""
        self.data_reply = "250 OK"
        """The SMTP reply to each DATA command."""

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.recipient_errors:
            return self.recipient_errors[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.recipients = envelope.rcpt_tos
        message.text = message.get_content().replace("\r\n", "\n")
        self.messages.append(message)
        return self.data_reply

    def get_messages(self, address):
        return [message for message in self.messages if address in message.recipients]

    def wait_for_message(self, address, count=1):
        """Return the latest message to `address`, once `count` of them have arrived."""
        wait_until(lambda: len(self.get_messages(address)) >= count)
        return self.get_messages(address)[-1]

    def get_link(self, address):
        """Return the first link in the latest message to `address`."""
        return re.search(r"https?://\S+", self.get_messages(address)[-1].text)[0]


@contextmanager
def run_mail_server(port=None, **options):
    """Yield a running server. Pass its `url` to a real site as `EMAIL_URL`."""
    server = MailServer(port or find_free_port())
    controller = Controller(server, "127.0.0.1", server.port, ready_timeout=60, **options)
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


def configure_mail(port, settings):
    settings.SENDS_MAIL = True
    settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": port}}}


@pytest.fixture
def smtp(settings):
    """A server that receives the site's mail when the test runs the pending jobs."""
    with run_mail_server() as server:
        configure_mail(server.port, settings)
        yield server
