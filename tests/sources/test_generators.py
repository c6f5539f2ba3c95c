"""One small page, written in the shape that each site generator gives it."""

# ruff: noqa: E501

import pytest

from goalindex.sources.html import read_html

SPHINX = r"""
<title>Moss — Garden</title>
<div class="body" role="main"><section id="moss">
<h1><a class="toc-backref" href="#id1" role="doc-backlink">Moss</a><a class="headerlink" href="#moss">¶</a></h1>
<nav class="contents"><ul><li><a href="#water">Watering</a></ul></nav>
<p>It grows<a class="footnote-reference brackets" href="#f" role="doc-noteref">1</a>
<span class="math notranslate">\(\pi\)</span> slowly.</p>
<section id="water"><h2><a class="toc-backref" href="#id2" role="doc-backlink">Watering</a></h2>
<pre><span class="linenos">1</span>import moss<a href="s"><span class="viewcode-link">[source]</span></a></pre>
<div class="math" id="e"><span class="eqno">(1)<a class="headerlink" href="#e">¶</a></span>\[e = 1\]</div>
<aside class="footnote" id="f"><span class="label"><span class="fn-bracket">[</span>
<a role="doc-backlink" href="#r">1</a><span class="fn-bracket">]</span></span><p>In shade.</p></aside>
"""
SPHINX_WITH_BANNER = """
<title>Moss — Garden 3.2</title>
<div id="hd"><h1><a href="../index.html">Garden 3.2</a></h1><div id="global-nav"><a href="/">Home</a></div></div>
<div id="bd"><div class="section" id="moss"><h1>Moss</h1><p>It grows slowly.</p>
<div class="section" id="water"><span id="old"></span><h2>Watering</h2><pre>import moss</pre><p>In shade.
"""
MKDOCS_MATERIAL = r"""
<title>Moss - Garden</title><header class="md-header">Garden</header>
<main><div class="md-sidebar"><nav><a href="#water">Watering</a></nav></div><article>
<h1 id="moss">Moss<a class="headerlink" href="#moss">&para;</a></h1>
<p>It grows<sup id="fnref:1"><a class="footnote-ref" href="#fn:1">1</a></sup>
<span class="arithmatex">\(\pi\)</span> slowly.</p><h2 id="water">Watering</h2>
<table class="highlighttable"><tr><td class="linenos"><pre><a href="#l1">1</a></pre>
<td class="code"><pre><code><a id="l1" name="l1"></a>import moss</code></pre></table>
<div class="footnote"><ol><li id="fn:1"><p>In shade.&#160;<a class="footnote-backref" href="#fnref:1">↩</a>
"""
HUGO = r"""
<title>Moss | Garden</title><script src="/katex.min.js"></script>
<body><h1>Garden</h1><div><h1 id="moss">Moss</h1>
<ul><li><a href="#moss">Moss</a><li><a href="#water">Watering</a><li><a href="#fn">Notes</a></ul>
<p>It grows $\pi r^2$ slowly. $$e = 1$$</p><h2 id="water">Watering</h2>
<pre><code><span style="white-space:pre;user-select:none;color:#7f7f7f">1</span><span>import moss</span></code></pre>
<div role="doc-endnotes"><p>In shade.&#160;<a href="#fnref:1" role="doc-backlink">↩</a>
"""
DOCUSAURUS = """
<title>Moss | Garden</title><main><article><nav aria-label="Breadcrumbs"><a href="/">Home</a></nav>
<header id="moss"><h1>Moss</h1></header>
<p>It grows<sup><a href="#fn-1" data-footnote-ref="true">1</a></sup> slowly.</p>
<h2 class="anchor" id="water">Watering<a href="#water" class="hash-link">&#8203;</a></h2>
<pre><code><span class="token-line">import moss<br></span></code></pre>
<button class="clean-btn copyButton">Copy</button>
<section data-footnotes="true"><p>In shade. <a href="#fnref-1" data-footnote-backref="">↩</a>
"""
PELICAN = """
<title>Moss</title><header id="banner"><h1><a href="/">Garden</a></h1></header>
<section id="content"><article id="moss"><header><h1><a href="/moss.html" rel="bookmark">Moss</a></h1></header>
<p>It grows<sup id="fnref:1"><a class="footnote-ref" href="#fn:1">1</a></sup> slowly.</p>
<h2 id="water">Watering</h2><div class="highlight"><pre><span></span><code>import moss</code></pre></div>
<p>In shade.</p></article></section><footer id="contentinfo">Made with care</footer>
"""
SHAPES = {name: markup for name, markup in globals().items() if name.isupper()}


@pytest.mark.parametrize("markup", SHAPES.values(), ids=SHAPES)
def test_every_generator_gives_the_same_text_and_sections(markup):
    document = read_html(markup)
    assert document.body == "Moss\nIt grows slowly.\nWatering\nimport moss\nIn shade."
    assert document.sections == (("Moss", "moss", 0), ("Watering", "water", 2))


def test_prices_and_code_are_no_formulas():
    text = "From $5 to $10_000: <code>echo $a_b$c</code>"
    body = read_html(f"<script src=mathjax.js></script><p>{text}").body
    assert body == "From $5 to $10_000: echo $a_b$c"


def test_a_pages_own_first_heading_is_no_banner():
    document = read_html("<title>Garden - Moss</title><h1>Moss</h1><p>Soft<h1>Care</h1>")
    assert document.headings == ("Moss", "Care")
