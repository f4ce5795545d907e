"""The `qt` module: PySide6 underneath, PythonQt's rules on top.

The two bindings disagree on most everyday calls, so module code sees only wrappers. Qt's meta-object says
what is a property and what is a signal, as it does for PythonQt. Where this cannot do as PythonQt does, it
raises: what passes here passes in Slicer.
"""

import enum
import functools
import inspect
import os
import re
import sys

from PySide6 import QtCore, QtGui, QtUiTools, QtWidgets

application = QtWidgets.QApplication.instance() or QtWidgets.QApplication([])

NOT_IN_QT5 = {"checkStateChanged", "startCommand"}
_signals = {}
_wrappers = {}  # never emptied: C++ owns Slicer's widgets, so losing the last Python name deletes none


class Enum(int):
    """PythonQt's enums are plain numbers."""

    def __new__(cls, native):
        self = super().__new__(cls, native.value)
        self._native = native
        return self


def wrap(value):
    if isinstance(value, enum.Enum):
        return Enum(value)
    if isinstance(value, list | tuple):
        return tuple(wrap(item) for item in value)
    if any(base.__module__.startswith("PySide6") for base in type(value).__mro__):
        if id(value) not in _wrappers:
            object.__new__(wrapper_class(type(value)))._adopt(value)
        return _wrappers[id(value)] if isinstance(value, QtCore.QObject) else _wrappers.pop(id(value))
    return value


def unwrap(value):
    if isinstance(value, list | tuple):
        return [unwrap(item) for item in value]
    if isinstance(value, os.PathLike):
        return str(value)
    return value._native if isinstance(value, Wrapper | Enum) else value


def _positional(function):
    def call(*arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments")
        return wrap(function(*unwrap(arguments)))

    return call


class BoundSignal:
    def __init__(self, sender, signature):
        self._sender, self._signature = sender, signature

    def connect(self, slot):
        if isinstance(slot, functools.partial):
            raise TypeError("PythonQt gives a partial all the signal's arguments")
        sent = len(re.findall(r"[^(,]+[,)]", self._signature))
        taken = sent
        if (
            inspect.isfunction(slot) or inspect.ismethod(slot)
        ) and not slot.__code__.co_flags & inspect.CO_VARARGS:
            taken = slot.__code__.co_argcount - inspect.ismethod(slot)  # defaults are overwritten too

        def deliver(*arguments):
            try:
                slot(*wrap(arguments[:taken]))
            except Exception:
                sys.excepthook(*sys.exc_info())

        # PySide reads the number of arguments to pass from the function itself.
        relay = (lambda: deliver(), lambda a: deliver(a), lambda a, b: deliver(a, b))[sent]
        link = QtCore.QObject.connect(self._sender._native, QtCore.SIGNAL(self._signature), relay)
        self._sender._links.append((self._signature, slot, link))
        return True

    def disconnect(self, slot=None):
        found = [
            each for each in self._sender._links if each[0] == self._signature and slot in (None, each[1])
        ]
        for each in found:
            QtCore.QObject.disconnect(each[2])
            self._sender._links.remove(each)
        return bool(found)


class WrapperType(type):
    def __getattr__(cls, name):
        """Enums and static methods."""
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(cls._wrapped, name)
        if isinstance(member, type):
            return member
        return _positional(member) if callable(member) else wrap(member)


class Wrapper(metaclass=WrapperType):
    def __init__(self, *arguments, **keywords):
        if keywords:
            raise ValueError("PythonQt takes no keyword arguments")
        self._adopt(self._wrapped(*unwrap(arguments)))
        if "eventFilter" in vars(type(self)):  # the one virtual method that a subclass may override here
            self._native.eventFilter = lambda *arguments: self.eventFilter(*wrap(arguments))

    def _adopt(self, native):
        self.__dict__.update(_native=native, _links=[])
        _wrappers[id(native)] = self

    def _qt_property(self, name):
        if isinstance(self._native, QtCore.QObject):
            meta = self._native.metaObject()
            index = meta.indexOfProperty("objectName" if name == "name" else name)
            return meta.property(index) if index >= 0 else None

    def _signal(self, pattern):
        meta = self._native.metaObject()
        if meta.className() not in _signals:
            methods = map(meta.method, range(meta.methodCount()))
            signals = [each for each in methods if each.methodType() == QtCore.QMetaMethod.Signal]
            _signals[meta.className()] = [each.methodSignature().toStdString() for each in signals]
        for signature in _signals[meta.className()]:
            if signature.startswith(pattern):
                return BoundSignal(self, signature)

    def _by_signature(self, action, signature, slot=None):
        signal = self._signal(signature.replace(" ", ""))
        if not signal or not signature.endswith(")"):
            raise ValueError(f"{type(self).__name__} has no signal {signature}")
        return getattr(signal, action)(slot)

    def __getattr__(self, name):
        if name.startswith("_") or name in NOT_IN_QT5:
            raise AttributeError(name)
        native = self._native
        if found := self._qt_property(name):
            return wrap(_read(native, found))
        if isinstance(native, QtCore.QObject):
            if name == "finished" and isinstance(native, QtCore.QProcess):
                raise AttributeError("connect by signature: PythonQt would choose finished(int)")
            if signal := self._signal(name + "("):
                return signal
            if name in ("connect", "disconnect"):
                return functools.partial(self._by_signature, name)
            if name == "className":
                return native.metaObject().className
            if not hasattr(native, name):
                child = native.findChild(QtCore.QObject, name, QtCore.Qt.FindDirectChildrenOnly)
                if (value := child or native.property(name)) is not None:
                    return wrap(value)
        member = getattr(native, "exec" if name == "exec_" else name)
        return _positional(member) if callable(member) else wrap(member)

    def __setattr__(self, name, value):
        if found := self._qt_property(name):
            value = bool(value) if found.typeName() == "bool" else unwrap(value)
            if not found.isWritable() or not found.write(self._native, value):
                raise AttributeError(f"Property '{name}' does not take {value!r}")
        elif "_wrapped" in vars(type(self)):
            raise AttributeError(f"'{name}' does not exist on {type(self).__name__}")
        else:
            super().__setattr__(name, value)  # a subclass made in Python may have attributes of its own

    def __bool__(self):
        return not (hasattr(self._native, "isNull") and self._native.isNull())


def _read(native, found):
    """Through the getter where there is one, since PySide cannot read an enum from a meta-property."""
    name = found.name()
    for getter in (getattr(native, f"is{name[0].upper()}{name[1:]}", None), getattr(native, name, None)):
        if inspect.isbuiltin(getter) and found.isEnumType():
            return getter()
    return found.read(native)


@functools.cache
def wrapper_class(native_class):
    parent = native_class.__bases__[0]
    base = Wrapper if parent.__module__ == "Shiboken" else wrapper_class(parent)
    return WrapperType(native_class.__name__, (base,), {"_wrapped": native_class})


def __getattr__(name):
    for module in (QtCore, QtGui, QtWidgets, QtUiTools):
        if name.startswith("Q") and hasattr(module, name):
            return wrapper_class(getattr(module, name))
    raise AttributeError(name)
