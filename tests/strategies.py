"""Hypothesis strategies for formulas."""

from hypothesis import strategies as st

from neithernor.logic.formula import (
    And,
    AtLeast,
    AtMost,
    Atom,
    Exactly,
    Iff,
    Implies,
    Neither,
    Not,
    Or,
    Xor,
)

WORDS = "NOT,AND,XOR,OR,IF,THEN,IFF,NEITHER,NOR,Neither,Nor,AT,LEAST,AT MOST,EXACTLY,2,OF,a,b"
syntax_like_text = st.lists(
    st.sampled_from([*WORDS.split(","), *'()()"";,:[]\n    ', "1, 2", " 2 OF ("]), max_size=10
).map("".join)
few_names = st.sampled_from("abcdef")


def formulas(names=few_names, max_leaves=8):
    """Formulas over every operator. With few names, atoms repeat."""

    def operators(part):
        def parts(least, most):
            return st.lists(part, min_size=least, max_size=most).map(tuple)

        return st.one_of(
            st.builds(Not, parts(1, 1)),
            st.builds(Implies, parts(2, 2)),
            *(st.builds(kind, parts(2, 4)) for kind in (And, Or, Xor, Iff, Neither)),
            *(
                st.builds(kind, parts(1, 4), st.integers(0, 4))
                for kind in (AtLeast, AtMost, Exactly)
            ),
        )

    return st.recursive(st.builds(Atom, names), operators, max_leaves=max_leaves)
