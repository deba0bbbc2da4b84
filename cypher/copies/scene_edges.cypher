MATCH (ours:SceneMemScene {name: $scene})-[r]-(theirs)
WHERE NOT theirs:SceneMemScene AND (NOT theirs:SceneMem OR theirs.scene = $scene)
RETURN 0 AS id, startNode(r) = ours AS outgoing, type(r) AS type, properties(r) AS properties, theirs
