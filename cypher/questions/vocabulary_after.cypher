// Objects and their events share one series of ids, so this also finds what was relabelled or came back.
// Id by id, because the local engine uses no index for a range. $witness is an old node: is it still there?
MATCH (s:SceneMemScene {name: $scene}) RETURN 'scene' AS kind, null AS category, 0 AS n, s.next_id AS id
UNION ALL
MATCH (s:SceneMemScene {name: $scene})
UNWIND [$witness] + range($first, CASE WHEN s.next_id < $last THEN s.next_id ELSE $last END) AS wanted
WITH wanted // without this the local engine scans, and finds nothing
MATCH (o:SceneMem {scene: $scene, id: wanted})
WHERE o:Object OR o:Gone OR o:Held OR o:Event
RETURN 'thing' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
UNION ALL
MATCH (o:Room {scene: $scene}) RETURN 'room' AS kind, o.category AS category, count(*) AS n, min(o.id) AS id
