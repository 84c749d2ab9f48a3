"""Prometheus's text format. Names are given without the `shortwire_` prefix."""
import re

SAMPLE = re.compile(r"shortwire_(\w+)(?:\{(.*)\})? (\S+)")
LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


class Metrics:
    def __init__(self, text):
        self.text = text
        self.samples = []
        for line in text.splitlines():
            if line and not line.startswith("#"):
                sample = SAMPLE.fullmatch(line)
                assert sample, f"not a sample: {line!r}"
                name, labels, value = sample.groups("")
                self.samples.append((name, dict(LABEL.findall(labels)), float(value)))

    def series(self, name, /, **wanted):
        """(labels, value) of each series that has these labels. There must be one."""
        found = [(labels, value) for each, labels, value in self.samples
                 if each == name and wanted.items() <= labels.items()]
        assert found, f"no series {name} with {wanted}"
        return found

    def values(self, name, /, **wanted):
        return [value for _, value in self.series(name, **wanted)]

    def total(self, name, /, **wanted):
        return sum(self.values(name, **wanted))
