"""The build, and the Debian package unpacked outside the checkout."""
import gzip
import re
import socket
import subprocess
import time

import pytest

from harness import BINARY, ROOT, Api, assert_redirect
from harness.daemons import run_daemon
from harness.polling import WAIT_LIMIT_S, eventually
from harness.process import settings_of


def output_of(*command, **options):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, **options).stdout


def test_a_second_run_has_nothing_to_compile_again(sandbox):
    def configured():
        output_of("cmake", "-S", ROOT, "-B", sandbox.directory, "-DSHORTWIRE_STATIC_ROCKSDB=OFF")
        return (sandbox.directory / "compile_commands.json").read_text().splitlines()

    assert configured() == configured()


def stand_in_for_systemd(sandbox, process, name):
    manager = sandbox.cleanups.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(name.replace("@", "\0"))
    manager.settimeout(WAIT_LIMIT_S)
    process.environment["NOTIFY_SOCKET"] = name
    return manager


def test_systemd_hears_of_a_start_once_it_is_ready_or_has_waited_for_others(sandbox):
    serve, lonely = sandbox.process("serve"), sandbox.process("shard")
    of_serve = stand_in_for_systemd(sandbox, serve, str(sandbox.directory / "notify"))
    of_lonely = stand_in_for_systemd(sandbox, lonely, f"@shortwire-{sandbox.port()}")
    began = time.monotonic()
    serve.start(), lonely.start()
    assert of_serve.recv(100) == b"READY=1"
    assert "ready on" in serve.log or time.monotonic() - began > 3
    assert of_lonely.recv(100) == b"READY=1"
    assert time.monotonic() - began > 2.9 and "waiting for the secret" in lonely.log


@pytest.mark.optimised
def test_the_package_is_whole_and_its_unit_command_works(sandbox):
    if b"__asan_init" in BINARY.read_bytes():
        pytest.skip("only the optimised build is packaged")
    folder, root = sandbox.directory, sandbox.directory / "root"
    output_of("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    [package] = folder.glob("shortwire_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("adduser", "libcivetweb", "libsnappy", "libzmq"))
    output_of("dpkg-deb", "--extract", package, root)
    built_using = output_of("dpkg-deb", "--field", package, "Built-Using")
    assert re.fullmatch(r"node-chart\.js \(= \S+\), rocksdb \(= \S+\)\n", built_using)
    assert "librocksdb" not in depends
    notices = root / "usr/share/doc/shortwire"
    named = re.findall(r"copyright\.\S+", (notices / "copyright").read_text())
    assert len(named) == 2 and all("License:" in (notices / name).read_text() for name in named)

    program = root / "usr/bin/shortwire"
    elf = output_of("readelf", "--wide", "--dynamic", "--dyn-syms", "--segments", program)
    assert all(sign in elf for sign in ("GNU_RELRO", "NOW PIE", "__stack_chk_fail", "printf_chk"))
    page = gzip.decompress((root / "usr/share/man/man1/shortwire.1.gz").read_bytes()).decode()
    assert all(f"--{name.replace('_', '-')} ".replace("-", "\\-") in page
               for name in settings_of("serve"))
    output_of("bash", "-n", root / "usr/share/bash-completion/completions/shortwire")
    assert len(list(root.glob("usr/lib/systemd/system/shortwire-*@.service"))) == 6

    def relocated(text):
        return text.replace(" /", f" {root}/").replace("=/", f"={root}/")

    for path in "etc/shortwire", "var/lib/shortwire":
        (root / path).mkdir(parents=True)
    (root / "etc/shortwire/shortwire.conf").write_text(
        relocated((root / "usr/share/shortwire/shortwire.conf").read_text()))

    def unit_of(name):
        text = relocated((root / "usr/lib/systemd/system" / name).read_text())
        return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)

    serve, backup = unit_of("shortwire.service"), unit_of("shortwire-backup.service")
    assert "shortwire-backup.service" in serve["Wants"] and backup["Type"] == "exec"
    port = sandbox.port()
    run_daemon(sandbox, serve["ExecStart"].split(), port, SHORTWIRE_LISTEN=f"127.0.0.1:{port}")
    eventually(lambda: Api(port).get("/readyz").status == 200, "readiness")
    url = output_of(program, "shorten", "https://example.com/", f"--data={root}/var/lib/shortwire")
    assert_redirect(Api(port).visit(url.strip().rpartition("/")[2]), "https://example.com/")
    assert Api(port).get("/-/app/vendor/chart.js").status == 200
    with subprocess.Popen(backup["ExecStart"].split()) as child:
        try:
            eventually(lambda: list(
                root.glob(f"var/lib/{backup['StateDirectory']}/backup-1")), "the unit's backup")
        finally:
            child.terminate()
    assert child.returncode == 0
