"""The faults. Each is a context manager that undoes it, and gives whether writes must go on."""
import contextlib
import shutil

from ..disks import largest_file, scramble
from ..machines import HUB_ADDRESS
from ..polling import eventually


@contextlib.contextmanager
def sigkill(cluster, victim):
    victim.kill()
    yield True
    victim.start()


@contextlib.contextmanager
def sigstop(cluster, victim):
    victim.pause()
    yield True
    victim.resume()


def _kill_while_others_are_in_sync(cluster, victim):
    victim.kill()
    # A busy machine may just have left the others behind.
    while not cluster.can_spare_disk(victim):
        victim.start()
        cluster.wait_whole()
        victim.kill()


@contextlib.contextmanager
def wiped_disk(cluster, victim):
    _kill_while_others_are_in_sync(cluster, victim)
    shutil.rmtree(victim.data)
    yield True
    victim.start()


@contextlib.contextmanager
def damaged_files(cluster, victim):
    """One file of each of its roles, in a way that the next start finds."""
    _kill_while_others_are_in_sync(cluster, victim)
    for directory in cluster.directories_of(victim):
        path = cluster.dice.choice([
            largest_file(directory / "db", "MANIFEST-*"), directory / "db/CURRENT",
            largest_file(directory / "db", "*.log", "*.sst"), directory / "identity",
            directory / "replica", directory / "db"])
        if path.is_dir():
            shutil.rmtree(path)
        elif path.suffix == ".sst" or cluster.dice.random() < 0.3:
            path.unlink()
        else:
            scramble(path, cluster.dice.uniform(0, 0.5))
    yield True
    victim.start()
    eventually(lambda: victim.log.count("starts empty") == len(cluster.directories_of(victim)),
               "each role to find its damage")


@contextlib.contextmanager
def damage_while_running(cluster, victim):
    directory = cluster.dice.choice(cluster.directories_of(victim))
    path = largest_file(directory / "db", "*.log", "*.sst")
    before = set(directory.glob("damaged-replica-*"))
    with contextlib.suppress(FileNotFoundError):
        scramble(path, cluster.dice.uniform(0, 0.5))
    yield True
    # RocksDB may also delete the file before anything has read the damage.
    eventually(lambda: set(directory.glob("damaged-replica-*")) - before or not path.exists(),
               "the damage to be found")


@contextlib.contextmanager
def full_disk(cluster, victim):
    """To the last block, or only below --min-free-mb."""
    [disk] = (each for each in cluster.disks if each.path == victim.data.parent)
    disk.fill(spare_mb=cluster.dice.choice([0, 4]))
    yield True
    disk.make_room()


@contextlib.contextmanager
def etcd_leader_killed(cluster, _):
    cluster.etcd.kill(cluster.etcd.leader())
    yield True
    cluster.etcd.start()


@contextlib.contextmanager
def etcd_down(cluster, _):
    cluster.etcd.kill()
    yield False  # they do, unless a busy machine makes a replica late
    cluster.etcd.start()


@contextlib.contextmanager
def sigkill_while_etcd_is_down(cluster, victim):
    with sigkill(cluster, victim), etcd_down(cluster, victim):
        yield False


@contextlib.contextmanager
def sigkill_of_whole_group(cluster, victim):
    with contextlib.ExitStack() as stack:
        for each in next(group for group in cluster.groups.values() if victim in group):
            stack.enter_context(sigkill(cluster, each))
        yield False


@contextlib.contextmanager
def _partition(cluster, victim, ports=None, also=(), is_one_way=False, writes_go_on=False):
    """Between the victim's machine and the other two."""
    [machine] = (each for each in cluster.machines if f"//{each.address}:" in victim.endpoint)
    others = "{" + ", ".join([*(each.address for each in cluster.machines if each is not machine),
                              *also]) + "}"
    scopes = [f"tcp {end} {{{', '.join(ports)}}}" for end in ("sport", "dport")
              ] if ports else [""]
    machine.drop([f"ip saddr {others} {scope}" for scope in scopes],
                 [] if is_one_way else [f"ip daddr {others} {scope}" for scope in scopes])
    yield writes_go_on
    machine.heal()


def machine_cut_off(cluster, victim):
    return _partition(cluster, victim, also=[HUB_ADDRESS], writes_go_on=True)


def cut_off_but_for_gateways(cluster, victim):
    return _partition(cluster, victim, writes_go_on=True)


def machine_deaf(cluster, victim):
    return _partition(cluster, victim, is_one_way=True, writes_go_on=True)


def cut_off_but_for_etcd(cluster, victim):
    """Both sides can then change the roster."""
    ports = {each.endpoint.rpartition(":")[2]
             for group in cluster.groups.values() for each in group}
    return _partition(cluster, victim, ports)


OF_PROCESSES = [sigkill, sigstop, wiped_disk, damaged_files, damage_while_running]
OF_ETCD = [etcd_leader_killed, etcd_down]
COMBINED = [sigkill_while_etcd_is_down, sigkill_of_whole_group]
OF_MACHINES = [machine_cut_off, cut_off_but_for_gateways, machine_deaf, cut_off_but_for_etcd,
               full_disk]
