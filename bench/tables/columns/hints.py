"""What a column's name suggests. A hint only tips a case that the values leave open."""

import re

_PERSON = r"user|customer|client|patient|employee|member|person|student|subject|participant|respondent|account|card"
_IDENTIFIER = re.compile(
    r"^id |^(name|key|index|unnamed 0|)$|(^| )("
    r"id|uid|uuid|guid|identifier|e ?mail|phone|telephone|mobile|tel|fax|ssn|iban|passport|mrn|ip|address|street"
    r"|surname|username|login|(first|last|full|given|family|user|customer|client|patient|employee) ?(name|id)"
    r"|(account|card|customer|client|patient|member|employee|order|invoice|policy|serial|ticket|record|case"
    r"|licen[sc]e|security|reference) (no|nr|num|number|key|ref|code)"
    r")( (no|nr|num|number|address|\d))?$"
)
_QUANTITY = re.compile(
    r"time|date|epoch|\bts\b|\bat\b|amount|price|income|salary|revenue|sales|cost|value|total|count|population"
    r"|balance|bytes|size|volume|gdp|weight|area|budget|gross|views|year"
)
_THING = re.compile(
    r"\b(store|shop|branch|site|product|item|sku|article|model|brand|town|city|country|county|state|region|district"
    r"|zip|zipcode|postcode|postal|diagnosis|icd|category|type"
    r"|school|team|hospital|clinic|department|station|warehouse)( (id|code|name|no|nr|number|key|\d))?$"
)


def words(name: str) -> str:
    """ "customerID" and "Customer_Id" as "customer id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", name))).lower()


def hints_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(words(name)))


def hints_person(name: str) -> bool:
    return bool(re.fullmatch(rf"({_PERSON}) ?(id|name|no|nr|number|key|code|ref)?", words(name)))


def hints_age(name: str) -> bool:
    return "age" in words(name).split()


def hints_quantity(name: str) -> bool:
    return bool(_QUANTITY.search(words(name)))


def hints_thing(name: str) -> bool:
    return bool(_THING.search(words(name)))


def hints_code(name: str) -> bool:
    return bool(re.search(r"(^| )(id|code|zip|zipcode|postcode|postal)$", words(name)))
