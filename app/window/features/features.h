#pragma once

class QString;

// Each adds one part of the product to the window: its actions, panels and dialogs.
namespace onnxscope {

class Workbench;

void addProblems(Workbench& workbench);
void addRunning(Workbench& workbench);
void addViewing(Workbench& workbench);
void addExploring(Workbench& workbench);
void addHelp(Workbench& workbench);
void addUndo(Workbench& workbench);
void addLog(Workbench& workbench);
void addFeeding(Workbench& workbench);
void addExporting(Workbench& workbench);
void addDiffing(Workbench& workbench);
void addEditing(Workbench& workbench);
void addSimplifying(Workbench& workbench);
void addConverting(Workbench& workbench);
void addPrecision(Workbench& workbench);
void addSamples(Workbench& workbench);
void addProviderChoice(Workbench& workbench);
void addPythonChoice(Workbench& workbench);
void addStepping(Workbench& workbench);
void addInvestigating(Workbench& workbench);
void addDecoding(Workbench& workbench);

// Decodes from the current feeds, without the dialog.
void startDecoding(Workbench& workbench, int steps);
// Opens the model of a recording, and shows its calls as a timeline.
void showRecording(Workbench& workbench, const QString& path);

}  // namespace onnxscope
