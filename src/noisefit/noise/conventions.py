"""What counts as unlikely, clear, few or settled, in every judgement of noise.

A test that needs such a number takes it from here, so that all the tests err about equally.
"""

import numpy as np

FALSE_ALARM = 1e-3  # the chance that sound data are even suspected
NEAREST = 3.5  # standard errors, within which chance explains a departure
BAYES_FACTOR = 20  # at which a further story of the data is believed
CLEAR_EVIDENCE = -np.log(FALSE_ALARM)  # the log Bayes factor for a story that has many forms

FEWEST = 5  # samples, from which a level, a tail or a trend is read
CROWD = 10  # samples, among which one can stand out
RARE = 0.05  # a share of the samples that is too small to speak for the rest, or to be missed
COMMON = 0.1  # and one that is too large to be an accident

# A level is contradicted if it is beyond the ends of its interval by these factors. One that is
# too high does less harm, and may be meant.
TOO_LOW = 2
TOO_HIGH = 4

PASSES = 3  # of fitting and judging again, at most
SETTLED = 0.1  # a change in the log of a level that is not worth another pass
