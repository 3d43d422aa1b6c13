import doctest
import re
import shutil
from pathlib import Path


def test_the_examples_print_what_the_manual_shows(repository, models):
    shutil.copytree(repository / "datasets/demo", "datasets/demo")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", (repository / "docs/python.md").read_text(), re.S))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, None)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        test
    )
    assert tried > 20 and failed == 0


def test_the_manuals_test_file_passes(repository, pytester, models):
    shutil.copytree(repository / "datasets/demo", pytester.path / "datasets/demo")
    blocks = re.findall(r"```python\n(.*?)```", (repository / "docs/python.md").read_text(), re.S)
    [source] = [block for block in blocks if "pytest" in block]
    Path(pytester.path / "test_search.py").write_text(source)
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
