// The journal keeps the entries since the previous fold, for clients that are a little behind.
MATCH (s:SceneMemScene {name: $scene})
SET s.folded = $revision, s.pruned = $folded
WITH s
UNWIND range($pruned + 1, $folded) AS revision
MATCH (d:SceneMemDelta {scene: $scene, revision: revision})
DELETE d
