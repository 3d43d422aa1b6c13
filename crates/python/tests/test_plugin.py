TESTS = """
import falsum, pytest

qrels = {f"q{n}": {f"d{n}": 1} for n in range(30)}
good, blind = {query: list(docs) for query, docs in qrels.items()}, dict.fromkeys(qrels, ["d0"])
few = dict(list(qrels.items())[:2]), dict(list(good.items())[:2])

@pytest.fixture(scope="module")
def shared():
    return falsum.gate(qrels, blind)

def test_unmarked(shared):
    falsum.gate(qrels, blind)

@pytest.mark.falsum
class TestMarked:
    def test_pass(self):
        falsum.gate(qrels, good)
        falsum.compare(qrels, blind, good)

    def test_gate(self):
        falsum.gate(qrels, blind)

    def test_shared(self, shared):
        pass

    def test_regression(self):
        falsum.compare(qrels, {"old": good, "new": blind})

    def test_finding(self):
        falsum.probes.grim(0.33, 10)

    def test_inconclusive(self):
        falsum.gate(*few)

@pytest.mark.falsum(inconclusive="skip")
def test_skipped():
    falsum.gate(*few)

@pytest.mark.falsum(inconclusive="pass")
def test_lenient():
    falsum.gate(*few)

@pytest.mark.falsum(inconclusive="pass")
def test_lenient_but_failed():
    falsum.gate(qrels, blind)
"""


def test_a_marked_test_fails_with_the_report(pytester):
    pytester.makepyfile(TESTS)
    run = pytester.runpytest_subprocess("--strict-markers", "-rp")
    run.assert_outcomes(passed=3, failed=6, skipped=1)
    run.stdout.fnmatch_lines(
        ["*gate ended in FAIL*", "*Captured falsum call*", "*nDCG@10*", "new is WORSE than old*"]
    )
    run.stdout.fnmatch_lines(["PASSED*test_unmarked", "PASSED*test_pass", "PASSED*test_lenient"])


def test_a_flag_marks_every_test(pytester):
    pytester.makepyfile(TESTS)
    pytester.runpytest_subprocess("--falsum", "-k", "unmarked").assert_outcomes(failed=1)


BARS = """
import falsum, pytest

stop = [n % 5 == 0 for n in range(400)]
table = {"stop": stop, "judge": [0.4 * bad + n % 7 / 12 for n, bad in enumerate(stop)]}

@pytest.mark.falsum
@pytest.mark.parametrize("bar", [0.6, 0.999])
def test_critic(bar):
    falsum.calibrate(table, critic="judge", min={"auroc": bar})

@pytest.mark.falsum
@pytest.mark.parametrize("bar", [0.5, 0.05])
def test_rate(bar):
    falsum.estimate(table, critic="judge", max=bar)

def test_unmarked():
    falsum.calibrate({"stop": [0, 0], "judge": [0.1, 0.2]}, critic="judge")
"""


def test_bars_decide_a_marked_test_and_warnings_are_shown_in_any(pytester):
    pytester.makepyfile(BARS)
    run = pytester.runpytest_subprocess("-rp")
    run.assert_outcomes(passed=3, failed=2)
    run.stdout.fnmatch_lines(["PASSED*test_critic?0.6?", "PASSED*test_rate?0.5?"])
    run.stdout.fnmatch_lines(
        ["*warnings summary*", "*test_unmarked", "*FalsumWarning: calibrate: *one-class*"]
    )
    strict = pytester.runpytest_subprocess("-k", "unmarked", "-W", "error::falsum.FalsumWarning")
    strict.assert_outcomes(failed=1)
