# %% [markdown]
# # lostconv from Python
# Runs two models, plots their results, and steps one conversation by hand. Each `# %%` starts a notebook
# cell. As a script: `uv run python examples/tour.py`. The two models are small ones that run on this machine.

# %%
import matplotlib.pyplot as plt

import lostconv

MODELS = ["local/HuggingFaceTB/SmolLM2-135M-Instruct", "local/HuggingFaceTB/SmolLM2-360M-Instruct"]

# %% Run two models. A second run pays for nothing again.
results = lostconv.run(models=MODELS, instructions="starter", tasks="math", runs=2, max_tokens=160)
print(results.leaderboard.select("model", "full_performance", "concat_performance", "sharded_performance"))
print(f"Complete: {results.is_complete}. Cost: {results.cost_usd}.")

# %% Plot from the frame.
figure, axes = plt.subplots()
for (model,), rows in results.metrics.group_by("model", maintain_order=True):
    bounds = [rows["performance"] - rows["performance_low"], rows["performance_high"] - rows["performance"]]
    axes.errorbar(rows["setting"].to_list(), rows["performance"], bounds, marker="o", capsize=4, label=model)
axes.set(ylabel="Performance, with its 95% interval", ylim=(-2, 102))
axes.legend()
figure.savefig("tour.png")

# %% Step an episode. This assistant asks for more, whatever it is told.
instruction = next(each for each in lostconv.load_instructions("starter") if each.task == "math")
episode = lostconv.Episode(instruction, setting="sharded")
messages = episode.reset()
while not episode.done:
    print("User:", messages[-1]["content"])
    messages = episode.step("Could you tell me more?").messages
print("Score:", episode.score)
