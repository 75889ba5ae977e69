"""Hypothesis strategies for the JSON formats, written from their documentation."""

from hypothesis import strategies as st

TRIMMED = "".join(
    map(chr, [*range(9, 14), 0x20, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029])
) + ("\u202f\u205f\u3000\ufeff")

# Pieces that mean something to JSON, a terminal, Rich, a diagram language or `str.strip`.
_LOADED = [
    *'"\\{}[]<>|;#%`&\n\r\t\0\x1b\x1c\x7f\x85\x9b\u2028\u202e\u2066\u200b\ufeff\u3000',
    *("\x1b[2J", "\x1b]0;x\x07", "[/notes]", "[bold]", ":smile:", "-->", "\\u0000", "协作", "🙂"),
    *("e\u0301", "\u2764\ufe0f", "👩\u200d💻", "\u200d", "。", "（"),
]
any_text = st.lists(st.sampled_from(_LOADED) | st.text(max_size=6), max_size=6).map("".join)
prose = any_text.filter(lambda text: text.strip(TRIMMED))
digests = st.binary(min_size=32, max_size=32).map(bytes.hex)
paths = st.lists(st.sampled_from(["docs", "a b", "..x", ".env", "计划.md"]), min_size=1, max_size=3)
paths = paths.map("/".join)

delegations = st.fixed_dictionaries(
    {
        "operation_id": st.sampled_from(["op-1", "A.b_c", "9" * 160]),
        "ref": paths,
        "relation": st.sampled_from(["responds_to", "revises", "uses"]),
    }
)
inputs = st.one_of(
    st.fixed_dictionaries({"ref": paths, "description": prose}, optional={"sha256": digests}),
    st.fixed_dictionaries(
        {"ref": paths, "description": prose, "sha256": digests, "delegation": delegations}
    ),
)
briefs = st.fixed_dictionaries(
    {
        "schema_version": st.just("collaboration_brief_v0"),
        "purpose": prose,
        "context": prose,
        "constraints": st.lists(prose, max_size=3),
        "inputs": st.lists(inputs, max_size=3),
        "acceptance": st.lists(prose, min_size=1, max_size=3),
        "return_requirement": prose,
    }
)
answers = st.fixed_dictionaries(
    {
        "decision": st.sampled_from(["adopt", "defer", "reject", "no_change"]),
        "reason": prose,
        "text": prose,
        "request_revision": st.integers(1, 100),
        "request_digest": digests,
    }
)

raw_text = st.lists(any_text | st.sampled_from(["\ud800", "\udfff"]), max_size=3).map("".join)
"""With the lone surrogates that a JSON escape can produce."""
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | raw_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(raw_text, inner, max_size=3),
    max_leaves=5,
)
