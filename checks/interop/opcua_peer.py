"""asyncua as an alarm console."""
from asyncua import ua
from asyncua.sync import Client, ThreadLoop
from programs import run

CONDITION_FIELDS = ["EventId", "SourceName", "ConditionName", "Message", "Severity", "Retain", "ClientUserId"]
CONDITION_FIELDS += ["EventType", "ActiveState/Id", "AckedState/Id", "SuppressedOrShelved", "Time"]
MARKERS = {ua.ObjectIds.RefreshStartEventType: "start", ua.ObjectIds.RefreshEndEventType: "end"}
APPLICATION_URI = "urn:crackle:interop"
loop = ThreadLoop()
loop.daemon = True
loop.start()


def client_security(folder):
    """Makes a certificate, and gives the string that has asyncua sign and encrypt with it."""
    certificate, key = folder / "console.pem", folder / "console-key.pem"
    uses = "keyUsage=digitalSignature,nonRepudiation,keyEncipherment,dataEncipherment,keyCertSign"
    extensions = ["-addext", f"subjectAltName=URI:{APPLICATION_URI}", "-addext", uses]
    files = ["-out", certificate, "-keyout", key]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=console", *extensions, *files)
    return f"Basic256Sha256,SignAndEncrypt,{certificate},{key}"


def alarm_filter():
    alarm_type = ua.NodeIds.AlarmConditionType
    operand = ua.SimpleAttributeOperand
    clauses = [
        operand(alarm_type, [ua.QualifiedName(name) for name in field.split("/")], ua.AttributeIds.Value)
        for field in CONDITION_FIELDS
    ]
    clauses.append(operand(ua.NodeIds.ConditionType, [], ua.AttributeIds.NodeId))
    return ua.EventFilter(clauses)


class Console:
    def __init__(self, url, user=None, password=None, security=None):
        self.events = []
        # The rule of each event, or the marker of a refresh.
        self.heard = []
        self.client = Client(url, timeout=20, tloop=loop, watchdog_intervall=20)
        self.client.application_uri = APPLICATION_URI
        if user:
            self.client.set_user(user)
            self.client.set_password(password)
        if security:
            self.client.set_security_string(security)
        self.client.connect()
        self.namespace = self.client.get_namespace_index("urn:crackle:plant")

    def listen(self, path=None):
        """Subscribes to the events of one object, or else of all alarms, with asyncua's default queue size."""
        self.subscription = self.client.create_subscription(100, self)
        source = self.node(path) if path else self.client.nodes.server
        self.subscription.subscribe_events_with_filter(source.nodeid, alarm_filter())
        self.subscription_id = self.subscription.aio_obj.subscription_id
        return self

    def event_notification(self, event):
        fields = dict(zip([*CONDITION_FIELDS, "ConditionId"], (field.Value for field in event.event_fields)))
        if isinstance(fields["ConditionName"], str):
            self.events.append(fields)
        self.heard.append(MARKERS.get(fields["EventType"].Identifier, fields["ConditionName"]))

    def status_change_notification(self, _status):
        pass

    def latest(self, rule):
        return next((event for event in reversed(self.events) if event["ConditionName"] == rule), {})

    def node(self, path):
        return self.client.get_node(ua.NodeId(f"Crackle/{path}", self.namespace))

    def read(self, path):
        return self.node(path).read_data_value(raise_on_bad_status=False)

    def refresh(self, subscription_id=None):
        subscription_id = ua.Variant(subscription_id or self.subscription_id, ua.VariantType.UInt32)
        condition_type = self.client.get_node(ua.NodeIds.ConditionType)
        condition_type.call_method_with_variants(ua.NodeIds.ConditionType_ConditionRefresh, [subscription_id])

    def acknowledge(self, event):
        method = ua.NodeIds.AcknowledgeableConditionType_Acknowledge
        self.client.get_node(event["ConditionId"]).call_method(method, event["EventId"], ua.LocalizedText("seen"))

    def shelve(self, event, seconds):
        shelving = self.client.get_node(event["ConditionId"]).get_child_from_string("0:ShelvingState")
        shelving.call_method(shelving.get_child_from_string("0:TimedShelve").nodeid, float(seconds * 1000))

    def close(self):
        self.client.disconnect()


def refusal(attempt):
    """The name of the status with which the server refuses, or None."""
    try:
        attempt()
    except ua.UaError as error:
        return type(error).__name__
    return None
