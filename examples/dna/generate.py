"""Prints enhancers.csv: made-up sequences, active if they bind GATA and are rich in G and C."""

from random import Random

random = Random(0)
print("sequence,activity")
for _ in range(300):
    strong = random.uniform(0.3, 0.9)
    bases = random.choices("GCAT", [strong, strong, 1 - strong, 1 - strong], k=20)
    if random.random() < 0.6:
        start = random.randrange(17)
        bases[start : start + 4] = random.choice(["GATA", "TATC"])
    sequence = "".join(bases)
    binds = "GATA" in sequence or "TATC" in sequence
    rich = sequence.count("G") + sequence.count("C") > 10
    print(f"{sequence},{'active' if binds and rich else 'silent'}")
