"""A notification service on a private bus. Prints each notification as a line of JSON."""

import json

from jeepney import HeaderFields, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

REPLIES = {
    "GetServerInformation": ("ssss", ("test", "test", "1", "1.2")),
    "GetCapabilities": ("as", (["body", "body-markup"],)),
    "Introspect": ("s", ("<node/>",)),
    "Notify": ("u", (1,)),
}

bus = open_dbus_connection()
bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
print("ready", flush=True)
while True:
    call = bus.receive()
    member = call.header.fields.get(HeaderFields.member)
    if member == "Notify":
        print(json.dumps(call.body[3:5]), flush=True)
    if member in REPLIES:
        bus.send(new_method_return(call, *REPLIES[member]))
