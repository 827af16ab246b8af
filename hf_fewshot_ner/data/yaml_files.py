"""Read a YAML file of settings."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import yaml

from .report import InputError, Report, quote
from .textfile import read_text


class _Loader(yaml.SafeLoader):
    """Keeps each key as it was typed, where YAML would make `No` a truth value, and refuses one that comes twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{quote(key.value)} comes twice", problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)


class _TextListLoader(_Loader):
    """Also keeps the items of a list as they were typed, such as `007` and `NO`."""

    def construct_sequence(self, node: yaml.SequenceNode, deep: bool = False) -> list:
        for item in node.value:
            if isinstance(item, yaml.ScalarNode):
                item.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_sequence(node, deep)


def read_yaml(path: Path, *, lists_hold_text: bool = False) -> object:
    report = Report(str(path))
    text = read_text(path, None, report)
    with yaml_errors(report):
        return yaml.load(text, _TextListLoader if lists_hold_text else _Loader)


@contextlib.contextmanager
def yaml_errors(report: Report) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise report.refuse(f"this is not valid YAML: {error.problem}.", place) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise report.refuse(f"this is not valid YAML: {error}") from None
