"""Two of PyTorch's own samples of each operation. opinfos.py runs them all."""

from libraries import need

torch = need("torch")
need("expecttest")
opinfos = need("opinfos")


def test_enough_operations_are_covered_and_none_has_a_fault(device):
    reports = [opinfos.check(name, device, most=2) for name in opinfos.OPERATIONS]
    assert {report.name: report.faults for report in reports if report.faults} == {}
    assert sum(report.refusal is None for report in reports) >= opinfos.LEAST_COVERED
