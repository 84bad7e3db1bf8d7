"""Draws the README's chart from the medians in docs/performance.md."""

import sys
from pathlib import Path

# What each bar is called, and the group, peer and target of its row.
BARS = {
    "Sum, dot product or norm of a vector": ("calls", "torch", "1.05"),
    "Reduction along an axis": ("axes", "torch", "1.05"),
    "exp, sin and other functions": ("functions", "torch", "1.5"),
    "Large float32 matrix product": ("products", "cuBLAS", "0.6"),
    "float32 product of an odd shape": ("products_between", "cuBLAS", "3"),
    "Large bfloat16 matrix product": ("products", "cuBLAS", "5.5"),
    "Training a Llama in float32": ("steps", "eager", "1"),
    "Training a Llama in bfloat16": ("steps", "eager", "6"),
    "Training ResNet-50 in float32": ("steps", "eager", "3"),
    "Table by key, on a CPU core": ("cpu_frames", "pandas", "1.2"),
    "float32 product, on a CPU core": ("cpu_products", "OpenBLAS", "3.5"),
}
PEERS = {"torch": "PyTorch", "eager": "PyTorch"}
WIDTH, LEFT, TOP, PITCH = 720, 260, 52, 24


def medians(page: str) -> dict[tuple[str, ...], str]:
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in page.splitlines())
    return {tuple(row[:3]): row[4] for row in rows if len(row) == 7}


def chart(page: str) -> str:
    found = medians(page)
    unit = (WIDTH - LEFT - 130) / max(float(found[row]) for row in BARS.values())
    height = TOP + PITCH * len(BARS) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20" font-weight="bold">'
        "Time of truevec over that of an inexact library: medians, on an H100 unless said</text>",
        f'<path d="M{LEFT + unit:.0f} {TOP - 8}V{height}" stroke="#bbb"/>',
        f'<text x="{LEFT + unit:.0f}" y="{TOP - 12}" text-anchor="middle">as fast</text>',
    ]
    for number, (label, row) in enumerate(BARS.items()):
        y, ratio = TOP + PITCH * number, float(found[row])
        parts += [
            f'<text x="{LEFT - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{LEFT}" y="{y}" width="{unit * ratio:.0f}" height="17" fill="#2a6fb0"/>',
            f'<text x="{LEFT + unit * max(ratio, 1) + 6:.0f}" y="{y + 13}">'
            f"{found[row]} &#215; {PEERS.get(row[1], row[1])}</text>",
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    sys.stdout.write(chart(Path("docs/performance.md").read_text()))
