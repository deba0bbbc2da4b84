MATCH (k:Keyframe {scene: $scene})
WHERE k.id IN $ids
RETURN k.id AS id, k.x AS x, k.y AS y
