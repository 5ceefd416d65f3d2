"""Every judgement of noise, on plain arrays, so that all the package's calls can share it.

Noise is taken to be independent and of one level until the data say otherwise. Each departure
must be proved against the innocent story, and not only against white Gaussian noise.

    copies        a repeated row, against a common value
    tails         an outlier, against a long tail
    spikes        a lone reading, against a narrow feature
    variance      a level that varies, against a busy signal
    correlation   one of the `colours`, against a rough signal
    rounding      the step in which the data were recorded
    scale         a standard deviation that a few large values do not move

They share their `conventions`, such as the rate of false alarms.
`record` and `picture` put these together for data that come with no model, and `model` holds the
result that users see.
"""
