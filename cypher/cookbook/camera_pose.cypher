// From which camera pose was a $category seen well?
MATCH (o:Object {scene: $scene, category: $category})
MATCH (k:Keyframe {scene: $scene, id: o.keyframe})
RETURN o.id AS id, k.x AS x, k.y AS y, k.z AS z, k.pose AS pose ORDER BY id
