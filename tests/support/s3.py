"""A real S3 server on loopback, which checks each request's signature."""

import secrets
import shutil
import socket
from contextlib import contextmanager
from pathlib import Path

import boto3

from benchmarks.services import Service, find_free_port, make_service_directory, run_service


@contextmanager
def run_s3_bucket():
    """Yield a bucket, and the environment variables that make a site store its files there."""
    port, key = find_free_port(), secrets.token_hex(16)
    url = f"http://127.0.0.1:{port}"

    def check_port():
        socket.create_connection(("127.0.0.1", port)).close()

    with make_service_directory() as directory:
        Path(shutil.copy(Path(__file__).with_name("swift.py"), directory / "serve.py")).chmod(0o644)
        command = ["/usr/bin/python3", "-I", "serve.py", str(port), key]
        with run_service(Service(command, directory, url, check_port)):
            session = boto3.Session("tests:site", key, region_name="us-east-1")
            bucket = session.resource("s3", endpoint_url=url).create_bucket(Bucket="course")
            yield (
                bucket,
                {
                    "NERBOARD_S3": "s3://course/ner",
                    "NERBOARD_SECRET_KEY": secrets.token_hex(32),
                    "AWS_ENDPOINT_URL": url,
                    "AWS_ACCESS_KEY_ID": "tests:site",
                    "AWS_SECRET_ACCESS_KEY": key,
                    "AWS_DEFAULT_REGION": "us-east-1",
                },
            )
