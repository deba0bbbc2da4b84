MATCH (room:Room {scene: $scene}) WHERE room.category IN $rooms
MATCH (room)<-[:IN_ROOM]-(o:Object)
RETURN properties(o) AS thing
