"""The text of parameters that the labelling functions share."""

EVENTS = """
    events : times, (time, asset) pairs or a mask, optional
        The bars on which labels start. The default is every bar. A mask is indexed like `close`,
        and chooses the bars on which it is not zero. A time that several bars share means the
        last of them.
"""
RETURNS = """
    returns : {"simple", "difference"}, default="simple"
        Whether a move is measured relative to the price, or as a difference in the price's own
        units. Differences suit a spread or a rate, which can be zero or negative.
"""
