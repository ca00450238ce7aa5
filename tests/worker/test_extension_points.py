"""A task or a model source is known only to its own files and to its table."""

import ast
import importlib
from pathlib import Path

import pytest

from mlrace_worker import sources, tasks
from mlrace_worker.sources.base import Source
from mlrace_worker.tasks.base import Task

PACKAGE = Path(tasks.__file__).parents[1]
# Where a string names a Python package, which may be a source's name too.
PACKAGE_LISTS = ("packages", "require_packages", "_LIBRARIES")
# There "forward" is the name of a PyTorch module's method.
METHOD_NAMERS = {
    ("sources", "transformers", "loader_text"),
    ("sources", "transformers", "sentence_model"),
    ("tools", "lean_model"),
}


def source_class(name):
    return importlib.import_module(f"mlrace_worker.sources.{name}").SOURCE


def words_for(folder, name):
    """All that code could compare to tell this task or source from the others."""
    if folder == "tasks":
        return {name}
    return {name, source_class(name).model_type, source_class(name).family} - {"", None}


def lists_packages(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] in PACKAGE_LISTS
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in PACKAGE_LISTS


def strings_in(node):
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
    elif not lists_packages(node):
        for child in ast.iter_child_nodes(node):
            yield from strings_in(child)


def imports_in(tree, module):
    """What a module imports, each as the parts of its name below the package."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            parent = (*module[: -node.level], *filter(None, (node.module or "").split(".")))
            yield from ((node.lineno, (*parent, alias.name)) for alias in node.names)


def mentions(code, module, folder, name):
    """The lines of `module` that spell the kind's name, or import it as `isinstance` would need."""
    if module[:2] in ((folder, name), (folder, "__init__")):
        return []
    tree, words = ast.parse(code), words_for(folder, name)
    words -= {"forward"} if module in METHOD_NAMERS else set()
    lines = [line for line, text in strings_in(tree) if text in words]
    if module[0] != folder or module[1] == "base":  # One kind may build on another.
        lines += [line for line, parts in imports_in(tree, module) if parts[:2] == (folder, name)]
    return lines


@pytest.mark.parametrize(
    ("folder", "name"),
    [*(("tasks", name) for name in tasks.NAMES), *(("sources", name) for name in sources.NAMES)],
)
def test_no_other_code_asks_for_a_kind_by_name(folder, name):
    found = []
    for path in sorted(PACKAGE.rglob("*.py")):
        relative = path.relative_to(PACKAGE)
        lines = mentions(path.read_text(), relative.with_suffix("").parts, folder, name)
        found += [f"{relative}:{line}" for line in lines]
    assert found == []


@pytest.mark.parametrize(
    ("code", "folder", "name"),
    [
        ('settings.task.name == "lora"', "tasks", "lora"),
        ('task.name in ("train", "lora")', "tasks", "train"),
        ("from ..tasks.generate import Generate", "tasks", "generate"),
        ('family == "segmenter"', "sources", "sam"),
        ('LOADERS = {"diffusion": load}', "sources", "diffusers"),
        ("from ..sources import graph_file", "sources", "graph_file"),
    ],
)
def test_the_check_sees_each_way_of_asking(code, folder, name):
    assert mentions(code, ("tools", "count"), folder, name) == [1]


def test_the_tables_list_each_kind_and_need_no_framework():
    for name in tasks.NAMES:
        assert isinstance(tasks.find(name), Task)
    for name in sources.NAMES:
        assert issubclass(source_class(name), Source)
    files = {path.stem for path in (PACKAGE / "tasks").glob("*.py")}
    assert files - {"__init__", "base"} == set(tasks.NAMES)


@pytest.mark.parametrize(
    ("model_type", "name"),
    [("bert", "transformers"), ("own", "transformers"), ("sam", "sam"), ("diffusion", "diffusers")],
)
def test_a_folder_goes_to_the_source_of_its_config(tmp_path, model_type, name):
    (tmp_path / "config.json").write_text(f'{{"model_type": "{model_type}"}}')
    assert type(sources.find(str(tmp_path), trust_remote_code=False)) is source_class(name)


def test_tasks_import_neither_the_adapters_nor_the_settings():
    """Both of those import the tasks."""
    for path in Path(tasks.__file__).parent.glob("*.py"):
        imported = imports_in(ast.parse(path.read_text()), ("tasks", path.stem))
        assert not {parts[0] for _, parts in imported} & {"adapters", "settings"}, path.name
