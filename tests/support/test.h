#pragma once

#include <QObject>
#include <QtTest/qtest.h>

#include <functional>

// Runs the test classes of this program: all, or the one that the first argument names (Qt Test's options may follow).
int runTests(int argc, char** argv);

bool registerTest(std::function<QObject*()> make);

#define REGISTER_TEST(Class) static const bool registered##Class = registerTest([] { return new Class; });

// Fails the test with the error's message unless the Result holds a value.
#define VERIFY_OK(result)                                                          \
  do {                                                                             \
    const auto& checked = (result);                                                \
    QVERIFY2(checked.has_value(), checked ? "" : checked.error().message.c_str()); \
  } while (false)

// Fails the test unless the Result holds an error whose message contains the text.
#define VERIFY_FAILS(result, text)                                                                      \
  do {                                                                                                  \
    const auto& checked = (result);                                                                     \
    QVERIFY2(!checked.has_value(), "it succeeded");                                                     \
    QVERIFY2(checked.error().message.find(text) != std::string::npos, checked.error().message.c_str()); \
  } while (false)
