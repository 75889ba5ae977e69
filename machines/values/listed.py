"""What the records of an overview have in common."""


class Listed:
    """Equality, a hash and a repr, for a frozen record that is made with `eq=False, repr=False`.

    attrs would compile the three for each class at every start, and an overview calls none of them.
    """

    def __eq__(self, other: object) -> bool:
        return vars(self) == vars(other) if type(other) is type(self) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"
