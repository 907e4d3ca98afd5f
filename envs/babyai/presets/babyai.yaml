# Minigrid's BabyAI levels. An agent is scored on these five, and can be evaluated on any.
world: pga.worlds.babyai:BabyAI
levels:
  - BabyAI-GoToLocal-v0
  - BabyAI-PickupLoc-v0
  - BabyAI-PutNextLocal-v0
  - BabyAI-OpenDoor-v0
  - BabyAI-UnlockLocal-v0
# Practice worlds draw from these as well. The last two teach searching from room to room.
practice:
  - BabyAI-PickupLoc-v0
  - BabyAI-PutNextLocal-v0
  - BabyAI-SynthS5R2-v1
  - BabyAI-GoToObjMazeS5-v0
