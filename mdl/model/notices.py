"""What the user should know besides the result."""

import logging

LOGGER = logging.getLogger("mdl")


def notify(*notices: str) -> None:
    """Unless logging is set up otherwise, each goes to standard error."""
    for notice in notices:
        LOGGER.warning("%s", notice)
