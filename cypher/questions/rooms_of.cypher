UNWIND $ids AS id
MATCH (o:Object {scene: $scene, id: id})
MATCH (o)-[:IN_ROOM]->(room:Room)
RETURN id, room.category AS room ORDER BY id, room
