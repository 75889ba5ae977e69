"""How hard the proofs try: briefly and repeatably, or at length when PEERTURN_SOAK=1."""

from hypothesis import HealthCheck, settings

from support.patience import SOAK


def examples(quick, soak, **more):
    return settings(
        max_examples=soak if SOAK else quick,
        derandomize=not SOAK,
        database=None,
        deadline=None,
        print_blob=True,
        suppress_health_check=[HealthCheck.too_slow],
        **more,
    )
