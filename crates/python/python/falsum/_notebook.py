"""A report's page as a part of a notebook's."""

# A notebook has a theme of its own, so the colours are mixed from that of its text.
_FITTING = """
--ink: currentColor; --paper: transparent;
--soft: color-mix(in srgb, currentColor 68%, transparent);
--rule: color-mix(in srgb, currentColor 20%, transparent);
--shade: color-mix(in srgb, currentColor 6%, transparent);
--good: color-mix(in srgb, #1a9c4b 75%, currentColor);
--doubtful: color-mix(in srgb, #c88200 75%, currentColor);
--bad: color-mix(in srgb, #ee3340 75%, currentColor);
font-family: system-ui, sans-serif; line-height: 1.5;
h1 { margin: 0.4rem 0; font-size: 1.15rem; }
h2 { margin: 1.2rem 0 0; font-size: 1rem; }
td.text { min-width: 3.5rem; }
table { margin: 0; table-layout: auto; }
"""


def fragment(page: str) -> str:
    """The page's styles are nested in one class, so that they reach nothing else in the notebook."""
    style = page.partition("<style>")[2].partition("</style>")[0]
    body = page.partition("<main>")[2].rpartition("</main>")[0]
    # The class is doubled to outrank a notebook's rules for tables. MathJax must leave `$` alone.
    return (
        f"<style>.falsum.falsum {{{style}{_FITTING}}}</style>"
        f'<div class="falsum tex2jax_ignore mathjax_ignore">{body}</div>'
    )
