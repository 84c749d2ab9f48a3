"""--bot-patterns: the operator's own signs of a bot."""
import pytest

from harness import eventually
from harness.accounts import json_of
from harness.links import IPHONE, follow


def is_bot(api, agent):
    """Visits twice, since the second answer is a remembered one."""
    link = api.create()
    for _ in range(2):
        assert follow(api, link, {"User-Agent": agent}).status == 302

    def counted():
        stats = json_of(api.stats(link["short_code"]))
        return stats["human_clicks"] + stats["bot_clicks"] == 2 and stats

    return {0: False, 2: True}[eventually(counted, "both clicks to show")["bot_clicks"]]


def test_patterns_are_plain_text_in_any_case_and_add_to_the_rules(deploy, sandbox):
    patterns = sandbox.directory / "bots.txt"
    many = "".join(f"Lantern{number}/\n" for number in range(1000))
    patterns.write_text(f"\ufeffFirst1\r\n# iPhone\n\n Acme Mail \r\nab.*yz\n{many}acme mails\nqq")
    api = deploy(shards=1, bot_patterns=patterns).api
    expected = {"": False, "first1": True, "# iPhone": False, "(ACME mail 2)": True,
                "Acme Mai": False, "ab.*yz": True, "ab-yz": False, "LanLANTERN999/1": True,
                "Lantern1000/1": False, "QQ": True, "Crawler": True}
    assert {end: is_bot(api, f"{IPHONE} {end}") for end in expected} == expected


@pytest.mark.parametrize("content, cause", [
    (None, "no file"), (b"pattern\n" * 40000, "longer than 262144 bytes"),
    (b"fine\n\nx\n", "line 3"), (b"x" * 257, "line 1"), ("fine\n".encode("utf-16"), "UTF-8"),
], ids=["missing", "oversized", "short_pattern", "long_pattern", "utf-16"])
def test_a_bad_file_of_bot_patterns_stops_the_start(sandbox, content, cause):
    patterns = sandbox.directory / "bots.txt"
    if content:
        patterns.write_bytes(content)
    refusal = sandbox.process("serve", bot_patterns=patterns).refusal(status=2)
    assert all(word in refusal for word in ["--bot-patterns", str(patterns), cause]), refusal
