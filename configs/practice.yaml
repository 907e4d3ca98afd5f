# The default of `practice=`: how the default recipe widens each preset's worlds for training, so
# that the rare layouts are learned. Each entry is `option: [the preset's value, the value to train
# with]`. A preset that is not listed, or whose values have been edited, is trained on as it is.
standard: {min_side: [5, 4], max_walls: [0, 0.05], river_share: [0.6, 0.85], overbuilt_share: [0, 0.3]}
large: {min_side: [12, 4], max_walls: [0, 0.05], river_share: [0.6, 0.85], overbuilt_share: [0, 0.3]}
maze: {min_side: [8, 4], river_share: [0.6, 0.85], overbuilt_share: [0, 0.3]}
open-24: {min_side: [24, 4], max_walls: [0, 0.05], river_share: [0.6, 0.85], overbuilt_share: [0, 0.3]}
open-32: {min_side: [32, 4], max_walls: [0, 0.05], river_share: [0.6, 0.85], overbuilt_share: [0, 0.3]}
