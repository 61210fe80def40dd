"""English function words. Negations are not among them: they decide sentiment."""

_WORDS = """
a about above after again all also am an and any are as at be because been before being below
between both by can could d did do does doing down during each for from further had has have having
he her here hers herself him himself his how i if in into is it its itself ll m me my myself o of
off on once or other our ours ourselves out over own re s same she so some such than that the their
theirs them themselves then there these they this those through to under until up us ve was we were
what when where which while who whom whose why will with would you your yours yourself yourselves
"""
ENGLISH_STOP_WORDS = tuple(_WORDS.split())
