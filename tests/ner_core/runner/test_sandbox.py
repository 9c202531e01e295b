"""Each confinement rule, tested from inside against files and listeners that the test creates."""

import errno
import os
import signal
import socket
import subprocess
import sys
import textwrap
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from ner_core.runner.archive import to_tar
from ner_core.runner.output_files import OutputLimitExceeded, pack_directory, read_output_file
from ner_core.runner.sandbox import Limits, LimitType, run_confined, run_self_test
from ner_core.runner.verdicts import SandboxUnavailable
from tests.ner_core.runner import sleeping_worker
from tests.support.waiting import find_processes, wait_until


@pytest.fixture
def sandbox(environment):
    @contextmanager
    def open_sandbox(code, *, checkpoint=lambda: None, **limits):
        with run_confined(
            ["-c", textwrap.dedent(code)],
            environment=environment,
            limits=Limits(**{"cpu_seconds": 20, "memory_mb": 200, "disk_mb": 8} | limits),
            work_tar=to_tar({"input.txt": b"hello"}),
            inputs={"/data/input": b"read me"},
            checkpoint=checkpoint,
        ) as result:
            yield result

    return open_sandbox


@pytest.fixture
def run_code(sandbox):
    def run_to_completion(code, **options):
        with sandbox(code, **options) as result:
            return result

    return run_to_completion


def test_a_program_reads_its_inputs_and_writes_in_its_working_directory(sandbox):
    code = "open('output.txt', 'w').write(open('input.txt').read() + open('/data/input').read())"
    with sandbox(code) as result:
        assert (result.exit_code, result.exceeded_limit) == (0, None)
        assert read_output_file(result.work_directory / "output.txt", 100) == b"helloread me"


def test_a_program_cannot_reach_a_listener_on_the_host(run_code):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run_code(f"import socket; socket.create_connection({listener.getsockname()}, 2)")
    assert "ConnectionRefusedError" in result.log


def test_a_program_cannot_see_the_hosts_files(run_code, tmp_path):
    (secret := tmp_path / "hidden-test").write_text("secret")
    assert "FileNotFoundError" in run_code(f"open({str(secret)!r})").log
    assert "FileNotFoundError" in run_code(f"open({__file__!r})").log


def test_a_program_cannot_see_the_workers_environment_variables(run_code, monkeypatch):
    monkeypatch.setenv("PLANTED", "planted-secret")
    result = run_code("""
        import glob, os
        print(os.environ, [open(f).read() for f in glob.glob('/proc/*/environ') if os.access(f, 4)])
    """)
    assert "HOME" in result.log
    assert "planted-secret" not in result.log


def test_a_program_cannot_import_the_site(run_code):
    assert "ModuleNotFoundError" in run_code("import ner_core").log
    assert "ModuleNotFoundError" in run_code("import django").log


def test_a_program_sees_only_its_own_processes_and_has_no_privilege(run_code):
    result = run_code("""
        import os
        print(os.getuid(), sorted(name for name in os.listdir('/proc') if name.isdigit()))
        print(*(line for line in open('/proc/self/status') if line.startswith('CapEff')))
    """)
    assert result.log.split() == ["65534", "['1',", "'2']", "CapEff:", "0" * 16]


@pytest.mark.parametrize("path", ["'/x'", "'/dev/x'", "'/data/input'", "sys.prefix + '/x'"])
def test_every_other_path_is_read_only(run_code, path):
    assert "Read-only file system" in run_code(f"import sys; open({path}, 'w')").log


def test_a_program_cannot_make_a_user_namespace(run_code):
    assert run_code("import ctypes; print(ctypes.CDLL(None).unshare(0x10000000))").log == "-1\n"


def test_a_program_cannot_allocate_memory_outside_its_processes(run_code):
    for call in ("memfd_create(b'm', 0)", "shmget(0, 4096, 0o1600)"):
        code = f"from ctypes import *; print(CDLL(None, use_errno=True).{call}, get_errno())"
        assert run_code(code).log == f"-1 {errno.EPERM}\n"


@pytest.mark.parametrize("name", ["autogroup", "oom_score_adj"])
def test_a_program_cannot_reset_its_priorities(run_code, name):
    assert run_code(f"open('/proc/self/{name}', 'w').write('0')").exit_code == 1
    assert run_code("print(open('/proc/self/oom_score_adj').read())").log.strip() == "1000"


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="no autogroups")
def test_concurrent_programs_all_get_a_low_priority_even_in_a_new_session(run_code):
    code = """
        import os, time
        if os.fork() == 0:
            os.setsid()
            while 'nice 10' not in open('/proc/self/autogroup').read():
                time.sleep(0.01)
        else:
            os.wait()
    """
    # On Linux, each thread has a niceness of its own.
    with ThreadPoolExecutor(3, initializer=os.nice, initargs=[1]) as workers:
        results = list(workers.map(run_code, [code] * 3))
    assert [(result.exit_code, result.exceeded_limit) for result in results] == [(0, None)] * 3


def test_the_number_of_processes_is_limited(run_code):
    result = run_code("""
        import os, time
        for count in range(200):
            try:
                if os.fork() == 0:
                    time.sleep(20)
            except BlockingIOError:
                break
        print(count)
    """)
    assert 50 < int(result.log) < 64


def test_cpu_time_is_summed_over_the_tree(run_code):
    result = run_code(
        """
        import os, time
        for _ in range(20):
            if os.fork() == 0:
                while time.process_time() < 0.2: pass
                os._exit(0)
            os.wait()
        """,
        cpu_seconds=2,
    )
    # On a loaded machine the wall-clock limit may be exceeded first.
    assert result.exceeded_limit in (LimitType.CPU_TIME, LimitType.WALL_TIME)
    assert result.cpu_seconds > 0.5


def test_the_cpu_time_of_unreaped_children_is_counted(run_code):
    result = run_code("""
        import os, signal, time
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for _ in range(4):
            if os.fork() == 0:
                while time.process_time() < 0.3: pass
                time.sleep(0.3); os._exit(0)
            try: os.wait()
            except ChildProcessError: pass
    """)
    assert result.cpu_seconds > 1


def test_a_sleeping_program_exceeds_the_wall_clock_limit(run_code):
    assert (
        run_code("import time; time.sleep(60)", cpu_seconds=0.3).exceeded_limit
        is LimitType.WALL_TIME
    )


def test_memory_is_summed_over_the_tree(run_code):
    code = "import os, time; os.fork(); os.fork(); data = b'x' * 80_000_000; time.sleep(20)"
    assert run_code(code).exceeded_limit is LimitType.MEMORY


def test_memory_that_forks_share_is_counted_once(run_code):
    code = "import os, time; data = b'x' * 80_000_000; os.fork(); os.fork(); time.sleep(0.5)"
    assert run_code(code).exceeded_limit is None


def test_memory_is_still_counted_after_the_main_thread_exits(run_code):
    result = run_code("""
        import ctypes, threading, time
        def grow():
            time.sleep(0.2)
            data = b'x' * 300_000_000
            time.sleep(20)
        threading.Thread(target=grow).start()
        ctypes.CDLL(None).pthread_exit(0)
    """)
    assert result.exceeded_limit is LimitType.MEMORY


@pytest.mark.parametrize("path", ["big", "/tmp/big", "/dev/shm/big"])
def test_each_writable_directory_has_a_size_limit(run_code, path):
    assert "No space left" in run_code(f"open({path!r}, 'wb').write(bytes(9_000_000))").log


def test_the_number_of_files_is_limited(run_code):
    code = "import time\nfor n in range(20_000): open(f'/tmp/{n}', 'w').close()\ntime.sleep(20)"
    assert run_code(code).exceeded_limit is LimitType.DISK


def test_the_log_size_is_limited(run_code):
    assert run_code("while True: print('x' * 9999)", log_mb=1).exceeded_limit is LimitType.LOG_SIZE


def test_a_long_log_keeps_its_head_and_tail(run_code):
    log = run_code("print('first'); print('x' * 500_000); print('last\\0')").log
    assert log.startswith("first")
    assert log.endswith("last\N{REPLACEMENT CHARACTER}\n")
    assert "bytes left out" in log
    assert len(log) < 70_000


def test_a_daemon_dies_with_the_program(run_code):
    marker = uuid.uuid4().hex
    result = run_code(
        f"import os, time\nif os.fork() == 0: os.setsid(); time.sleep(60)  # {marker}"
    )
    assert result.exit_code == 0
    assert not find_processes(marker)


def test_a_checkpoint_that_raises_kills_the_program(run_code):
    def interrupt():
        raise KeyboardInterrupt

    marker = uuid.uuid4().hex
    with pytest.raises(KeyboardInterrupt):
        run_code(f"import time; time.sleep(60)  # {marker}", checkpoint=interrupt)
    assert not find_processes(marker)


def test_the_program_dies_when_its_worker_is_killed(environment):
    marker = uuid.uuid4().hex
    command = [sys.executable, "-m", sleeping_worker.__name__]
    with subprocess.Popen(command, env=os.environ | {"MARKER": marker}) as worker:
        wait_until(lambda: len(find_processes(marker)) == 4)
        worker.send_signal(signal.SIGKILL)
    assert wait_until(lambda: not find_processes(marker), timeout=10)


def test_symlinks_and_fifos_in_the_output_are_not_read(sandbox, tmp_path):
    (secret := tmp_path / "hidden-test").write_text("planted-secret")
    code = f"""
        import os
        os.symlink({str(secret)!r}, 'link'); os.symlink({str(tmp_path)!r}, 'dir'); os.mkfifo('pipe')
    """
    with sandbox(code) as result:
        assert result.exit_code == 0
        assert read_output_file(result.work_directory / "link", 100) is None
        assert read_output_file(result.work_directory / "pipe", 100) is None
        assert pack_directory(result.work_directory, 10_000) == to_tar({"input.txt": b"hello"})


@pytest.mark.parametrize(
    "code",
    ["open('sparse', 'w').truncate(2**40)", "import os; os.makedirs('/'.join('a' * 500))"],
    ids=["sparse file", "deep directories"],
)
def test_output_that_would_expand_outside_the_sandbox_is_rejected(sandbox, code):
    with sandbox(code) as result, pytest.raises(OutputLimitExceeded):
        pack_directory(result.work_directory, 1_000_000)


def test_without_bubblewrap_the_self_test_says_what_to_install(environment, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match="apt-get install bubblewrap"):
        run_self_test(environment)


def test_no_descriptor_is_left_open(run_code):
    def list_open_files():
        # The listing's own descriptor is closed by now, and its number varies.
        return {(fd, fd.resolve()) for fd in Path("/proc/self/fd").iterdir() if fd.exists()}

    before = list_open_files()
    run_code("pass")
    assert list_open_files() - before == set()
