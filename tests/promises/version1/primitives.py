import numpy as np


def odd(numbers):
    return numbers % 2 == 1


def longer(texts, length):
    return np.strings.str_len(texts) > length
