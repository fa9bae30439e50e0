"""The script behind `make tutorial` notices what is out of date."""

from docs.tools import tutorial

PAGE = """```python
import matplotlib.pyplot as plt
print({0})
plt.plot([0, {0}])
```

```text
1
```

![A line](line.png)
"""


def test_changed_code_changes_the_output_and_the_picture():
    (same, before), (changed, after) = (tutorial.run(PAGE.format(n)) for n in (1, 2))
    assert same == PAGE.format(1)
    assert changed == PAGE.format(2).replace("text\n1", "text\n2")
    assert tutorial.fingerprint(before["line.png"]) != tutorial.fingerprint(after["line.png"])
