"""Where processes run: on this machine's loopback, or in network namespaces that can be cut off."""
import itertools
import subprocess

from .polling import WAIT_LIMIT_S

# Runs a command as root of a network that has no way out, where `Namespace` can be used.
IN_OWN_NETWORK = ["unshare", "--map-root-user", "--net"]
HUB_ADDRESS = "10.77.0.254"
HTTP_PORTS = range(8000, 9000)


def run(*command, input=None):
    done = subprocess.run(command, input=input, text=True, capture_output=True,
                          timeout=WAIT_LIMIT_S)
    if done.returncode:
        raise OSError(f"{' '.join(command)}: {done.stderr.strip()}")


def why_no_namespaces():
    """None if this user may make namespaces, join them, filter their packets and mount a tmpfs."""
    try:
        run(*IN_OWN_NETWORK, "sh", "-ec", "ip link add name hub type bridge; "
            "ip link add name near type veth peer name far; nft add table ip partition; "
            "unshare --mount mount -t tmpfs tmpfs /tmp")
    except OSError as error:
        return str(error)
    return None


class Loopback:
    address = "127.0.0.1"
    wrapper = []

    def __init__(self, sandbox):
        self.port = self.http_port = sandbox.port


class Namespace:
    """A machine on the hub's bridge. Its ports are below those that the kernel hands out."""

    def __init__(self, sandbox, number):
        self.address = f"10.77.0.{number}"
        self.port = itertools.count(7000).__next__
        self.http_port = iter(HTTP_PORTS).__next__
        holder = sandbox.cleanups.enter_context(subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo; read -r _"], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE))
        assert holder.stdout.readline(), "no namespace was made"
        self.wrapper = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        run("ip", "-batch", "-", input=f"""
            link add name to-{number} type veth peer name eth0 netns {holder.pid}
            link set dev to-{number} master hub up""")
        run(*self.wrapper, "ip", "-batch", "-", input=f"""
            address add {self.address}/24 dev eth0
            link set dev eth0 up
            link set dev lo up""")

    @classmethod
    def several(cls, sandbox, count):
        """Only under IN_OWN_NETWORK, which becomes the hub."""
        with open("/proc/net/dev") as interfaces:
            assert [line.split(":")[0].strip() for line in interfaces if ":" in line
                    and line.split()[1] != "0"] == [], "this network is in use"
        run("ip", "-batch", "-", input=f"""
            link set dev lo up
            link add name hub type bridge
            address add {HUB_ADDRESS}/24 dev hub
            link set dev hub up""")
        return [cls(sandbox, number + 1) for number in range(count)]

    def drop(self, incoming, outgoing):
        """Silently, the packets that match these nftables expressions. HTTP clients get through."""
        http = f"{HTTP_PORTS[0]}-{HTTP_PORTS[-1]}"
        chains = [f"chain {hook} {{ type filter hook {hook} priority 0; tcp {port} {http} accept; "
                  + "".join(f"{match} drop; " for match in matches) + "}\n"
                  for hook, port, matches in [("input", "dport", incoming),
                                              ("output", "sport", outgoing)]]
        run(*self.wrapper, "nft", "-f", "-", input=f"table ip partition {{\n{''.join(chains)}}}\n")

    def heal(self):
        run(*self.wrapper, "nft", "delete", "table", "ip", "partition")
