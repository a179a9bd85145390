"""Rules that name a class, learned from facts that a program writes, with no bias at all."""

import random

import relearn

draw = random.Random(0)
facts = []
for number in range(300):
    parcel, weight = f"parcel{number}", round(draw.uniform(0.1, 40), 1)
    contents = draw.sample(["books", "glass", "tools", "cloth", "toys"], draw.randint(1, 3))
    service = "freight" if weight > 25 else "fragile" if "glass" in contents else "post"
    facts += [f"weight({parcel}, {weight}).", f"service({parcel}, {service})."]
    facts += [f"holds({parcel}, {item})." for item in contents]

learner = relearn.learner("foil").fit(relearn.load(text="\n".join(facts), target="service/2"))
print(learner)

new_parcel = relearn.load(text="weight(vase, 2.5). holds(vase, glass). service(vase, _).")
print(learner.predict(new_parcel))
