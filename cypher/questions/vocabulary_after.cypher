// Objects and their events share one series of ids, so this also finds what was relabelled or came back.
MATCH (o:SceneMem) WHERE o.scene = $scene AND o.id > $after AND NOT o:Candidate AND NOT o:Structure AND NOT o:Room
RETURN 'present' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
UNION ALL
MATCH (o:Room {scene: $scene}) RETURN 'room' AS kind, o.category AS category, count(*) AS n, max(o.id) AS last
